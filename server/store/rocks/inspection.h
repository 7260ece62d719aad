// Examines a database before it is opened for writing, and finds what a crash left unfinished.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "server/store/rocks/instance.h"
#include "server/store/rocks/log.h"

namespace weft {

struct LogFile {
  std::string name;
  std::string bytes;
  std::vector<LogPiece> pieces;
};

// Each gives the write-ahead logs in `folder`, oldest first.
absl::StatusOr<std::vector<std::string>> LogNames(rocksdb::Env& env,
                                                  const std::filesystem::path& folder);
absl::StatusOr<std::vector<LogFile>> ReadLogs(rocksdb::Env& env,
                                              const std::filesystem::path& folder);

// Whether any write was logged after some damage. Each write is synced before the next is logged,
// so the damaged one was then acknowledged. Otherwise the damage is a torn tail.
bool HasDamageBeforeTheTail(const std::vector<LogFile>& logs);

// Stand-ins that end the logs before their first damage, and before any write that comes after the
// operation numbered `last_sequence`.
StandIns IntactBeginning(const std::vector<LogFile>& logs,
                         std::uint64_t last_sequence = std::numeric_limits<std::uint64_t>::max());

// A power cut may tear the manifest's last entry, too. Leaving it out is safe only if the logs
// still hold all that the entry would have moved to a table, and RocksDB deletes a log only after
// that entry is synced. Returns no stand-in unless that can be shown.
StandIns WithoutTornEntry(const rocksdb::Options& options, const std::filesystem::path& folder,
                          const std::vector<LogFile>& logs);

struct Inspection {
  // Open the database with these, to leave out the torn ends of its logs and its manifest.
  StandIns stand_ins;
  // The database as it will then be. Null if the folder has none yet.
  std::shared_ptr<RocksInstance> read_only;
};

// Changes nothing. Fails unless the folder has an undamaged store of a format that this build
// reads, or none. It takes `logs` only up to their first damage, wherever that is.
absl::StatusOr<Inspection> Inspect(const rocksdb::Options& options,
                                   const std::filesystem::path& folder,
                                   const std::vector<LogFile>& logs);

// The format that this build writes. docs/storage.md describes it.
inline constexpr int kRocksFormat = 2;

}  // namespace weft
