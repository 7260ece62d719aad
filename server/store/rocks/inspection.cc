#include "server/store/rocks/inspection.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "server/store/rocks/keys.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Mode = RocksInstance::Mode;

absl::StatusOr<LogFile> ReadLog(rocksdb::Env& env, const fs::path& path) {
  LogFile log{.name = path.filename()};
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::ReadFileToString(&env, path, &log.bytes)));
  log.pieces = SplitLog(log.bytes);
  return log;
}

// The size of the files that hold records.
std::uintmax_t DataBytes(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(folder, ignored)) {
    const fs::path kind = file.path().extension();
    if (kind == ".sst" || kind == ".blob" || kind == ".log") bytes += file.file_size(ignored);
  }
  return bytes;
}

absl::Status CheckFormat(const RocksInstance& db) {
  WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> text, db.Get(keys::kFormat));
  if (!text) {
    // A first start may have been cut short before it wrote anything.
    if (db.raw().GetLatestSequenceNumber() == 0) return absl::OkStatus();
    return FailedPrecondition("this is a RocksDB database, but not one of Weft's");
  }
  if (int format = 0; absl::SimpleAtoi(*text, &format) && format <= kRocksFormat)
    return absl::OkStatus();
  return FailedPrecondition(
      "the store has format version {}, and this Weft reads up to version {}; use a newer Weft",
      *text, kRocksFormat);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> LogNames(rocksdb::Env& env, const fs::path& folder) {
  std::vector<std::string> names;
  WEFT_RETURN_IF_ERROR(FromRocks(env.GetChildren(folder, &names)));
  // A log's name is its number, which has more digits once it is past a million.
  std::ranges::sort(names, {}, [](const auto& name) { return std::pair(name.size(), name); });
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(".log") || !absl::ascii_isdigit(name.front());
  });
  return names;
}

absl::StatusOr<std::vector<LogFile>> ReadLogs(rocksdb::Env& env, const fs::path& folder) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, LogNames(env, folder));
  std::vector<LogFile> logs;
  for (const std::string& name : names) {
    WEFT_ASSIGN_OR_RETURN(logs.emplace_back(), ReadLog(env, folder / name));
  }
  return logs;
}

bool HasDamageBeforeTheTail(const std::vector<LogFile>& logs) {
  bool damaged = false;
  for (const LogFile& log : logs) {
    for (const LogPiece& piece : log.pieces) {
      if (damaged && piece.StartsARecord()) return true;
      damaged = damaged || piece.kind != LogPiece::Kind::kRecord;
    }
  }
  return false;
}

StandIns IntactBeginning(const std::vector<LogFile>& logs, std::uint64_t last_sequence) {
  StandIns stand_ins;
  for (const LogFile& log : logs) {
    const auto end = std::ranges::find_if(log.pieces, [&](const LogPiece& piece) {
      return !stand_ins.empty() || piece.kind != LogPiece::Kind::kRecord ||
             SequenceOf(piece.bytes) > last_sequence;
    });
    if (end != log.pieces.end()) stand_ins[log.name] = log.bytes.substr(0, end->offset);
  }
  return stand_ins;
}

StandIns WithoutTornEntry(const rocksdb::Options& options, const fs::path& folder,
                          const std::vector<LogFile>& logs) {
  std::string current;
  rocksdb::ReadFileToString(options.env, folder / "CURRENT", &current).PermitUncheckedError();
  absl::StatusOr<LogFile> read =
      ReadLog(*options.env, folder / std::string(absl::StripAsciiWhitespace(current)));
  if (!read.ok()) return {};
  const std::vector manifest{*std::move(read)};
  StandIns shortened = IntactBeginning(manifest);
  const auto oldest = std::ranges::find_if(logs, [](const LogFile& log) {
    return !log.pieces.empty() && log.pieces.front().StartsARecord();
  });
  if (shortened.empty() || HasDamageBeforeTheTail(manifest) || oldest == logs.end()) return {};
  StandIns without_logs = IntactBeginning(logs, 0);
  without_logs.insert(shortened.begin(), shortened.end());
  const auto tables = RocksInstance::Open(options, folder, Mode::kReadOnly, without_logs);
  const bool logs_follow_on = tables.ok() && SequenceOf(oldest->pieces.front().bytes) <=
                                                 (*tables)->raw().GetLatestSequenceNumber() + 1;
  return logs_follow_on ? shortened : StandIns();
}

absl::StatusOr<Inspection> Inspect(const rocksdb::Options& options, const fs::path& folder,
                                   const std::vector<LogFile>& logs) {
  // Reading more would slow the start. Every block is still checked whenever it is read.
  constexpr std::uintmax_t kMostToVerify = 256 << 20;
  const std::uintmax_t bytes = DataBytes(folder);
  if (options.env->FileExists(folder / "CURRENT").IsNotFound()) {
    // RocksDB would start afresh, and delete the rest.
    if (bytes > 0) return DataLoss("the store is damaged: its file CURRENT is missing");
    return Inspection();
  }
  Inspection found{.stand_ins = IntactBeginning(logs)};
  found.stand_ins.merge(WithoutTornEntry(options, folder, logs));
  WEFT_ASSIGN_OR_RETURN(found.read_only,
                        RocksInstance::Open(options, folder, Mode::kReadOnly, found.stand_ins));
  if (bytes <= kMostToVerify)
    WEFT_RETURN_IF_ERROR(FromRocks(found.read_only->raw().VerifyFileChecksums({})));
  WEFT_RETURN_IF_ERROR(CheckFormat(*found.read_only));
  return found;
}

}  // namespace weft
