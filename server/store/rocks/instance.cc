#include "server/store/rocks/instance.h"

#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <utility>

#include <rocksdb/convenience.h>
#include <rocksdb/file_checksum.h>
#include <rocksdb/file_system.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>
#include <spdlog/spdlog.h>

#include "server/guard/descriptors.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "RocksDB's counters are little-endian");

// RocksDB's own log is a file beside the data, which it must be able to write in order to open.
class ToServerLog : public rocksdb::Logger {
 public:
  ToServerLog() : Logger(rocksdb::InfoLogLevel::WARN_LEVEL) {}

  using Logger::Logv;
  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(const char* format, va_list arguments) override {
    std::array<char, 1024> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    spdlog::debug("RocksDB: {}", line.data());
  }
};

class FileInMemory : public rocksdb::FSSequentialFile {
 public:
  explicit FileInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  rocksdb::IOStatus Read(std::size_t size, const rocksdb::IOOptions& /*options*/,
                         rocksdb::Slice* result, char* into,
                         rocksdb::IODebugContext* /*debug*/) override {
    *result = {into, bytes_.copy(into, size, offset_)};
    return Skip(size);
  }
  rocksdb::IOStatus Skip(std::uint64_t size) override {
    offset_ = std::min<std::size_t>(offset_ + size, bytes_.size());
    return rocksdb::IOStatus::OK();
  }

 private:
  std::string bytes_;
  std::size_t offset_ = 0;
};

// RocksDB reads logs only as it opens, so the stand-ins can be forgotten after that.
class WithStandIns : public rocksdb::FileSystemWrapper {
 public:
  WithStandIns(const std::shared_ptr<FileSystem>& real, StandIns stand_ins)
      : FileSystemWrapper(real), stand_ins_(std::move(stand_ins)) {}

  const char* Name() const override { return "WithStandIns"; }
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                      rocksdb::IODebugContext* debug) override {
    const auto found = stand_ins_.find(std::filesystem::path(path).filename());
    if (found == stand_ins_.end()) return target()->NewSequentialFile(path, options, result, debug);
    *result = std::make_unique<FileInMemory>(found->second);
    return rocksdb::IOStatus::OK();
  }

  void Forget() { stand_ins_.clear(); }

 private:
  StandIns stand_ins_;
};

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  const std::string text = status.ToString();
  // RocksDB has no code for a quota, which fills up like a disk.
  if (status.IsNoSpace() || text.ends_with(std::generic_category().message(EDQUOT)))
    return ResourceExhausted("the server's disk is full: {}", text);
  if (status.IsCorruption() || status.IsPathNotFound())
    return DataLoss("the store is damaged: {}", text);
  if (status.IsIOError()) return Unavailable("the server cannot use its disk: {}", text);
  return Internal("the store failed: {}", text);
}

absl::StatusOr<rocksdb::Options> BaseOptions(rocksdb::Env* env) {
  rocksdb::Options options;
  if (env != nullptr) options.env = env;
  options.create_if_missing = true;
  options.info_log = std::make_shared<ToServerLog>();
  // Signatures and JPEGs do not compress.
  options.compression = rocksdb::kNoCompression;
  // Pictures go to files of their own, which compaction does not rewrite.
  options.enable_blob_files = true;
  options.min_blob_size = 2048;
  options.blob_garbage_collection_force_threshold = 0.5;
  // The default drops everything after damage in the middle of the log, acknowledged or not.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.level_compaction_dynamic_level_bytes = true;
  options.disable_auto_compactions = true;  // RocksDb turns them on when there is time and room.
  // Each new log would otherwise claim 70 MB at once, or all that a nearly full disk has left.
  options.allow_fallocate = false;
  options.db_host_id = "";
  options.file_checksum_gen_factory = rocksdb::GetFileChecksumGenCrc32cFactory();
  // Spreads the writing of large files, which would otherwise hold up the log's syncs.
  options.bytes_per_sync = 4 << 20;
  options.max_open_files = static_cast<int>(DescriptorShares::Now().store);
  // Every ingest first asks for an id that is usually not there. Ten bits a key rule out 99 %.
  rocksdb::BlockBasedTableOptions table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.block_size = 16 << 10;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::MergeOperator::CreateFromString(
      rocksdb::ConfigOptions(), "uint64add", &options.merge_operator)));
  return options;
}

absl::StatusOr<std::shared_ptr<RocksInstance>> RocksInstance::Open(
    rocksdb::Options options, const std::filesystem::path& folder, Mode mode, StandIns stand_ins) {
  std::shared_ptr<RocksInstance> instance(new RocksInstance(mode));
  const auto files =
      std::make_shared<WithStandIns>(options.env->GetFileSystem(), std::move(stand_ins));
  instance->env_ = rocksdb::NewCompositeEnv(files);
  options.env = instance->env_.get();
  rocksdb::DB* opened = nullptr;
  WEFT_RETURN_IF_ERROR(FromRocks(instance->writable()
                                     ? rocksdb::DB::Open(options, folder, &opened)
                                     : rocksdb::DB::OpenForReadOnly(options, folder, &opened)));
  instance->db_.reset(opened);
  files->Forget();
  return instance;
}

absl::StatusOr<std::optional<std::string>> RocksInstance::Get(
    std::string_view key, const rocksdb::Snapshot* moment) const {
  rocksdb::ReadOptions options;
  options.snapshot = moment;
  std::string value;
  const rocksdb::Status status = db_->Get(options, key, &value);
  if (status.IsNotFound()) return std::optional<std::string>();
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  return std::optional(std::move(value));
}

absl::StatusOr<std::uint64_t> RocksInstance::GetCounter(std::string_view key) const {
  WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, Get(key));
  std::uint64_t count = 0;
  if (bytes) std::memcpy(&count, bytes->data(), std::min(bytes->size(), sizeof count));
  return count;
}

absl::Status RocksInstance::Scan(std::string_view prefix, std::string_view from,
                                 const Visitor& visit, const rocksdb::Snapshot* moment) const {
  const std::string end = EndOf(std::string(prefix));
  const rocksdb::Slice upper_bound(end);
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &upper_bound;
  options.fill_cache = false;
  options.snapshot = moment;
  const std::unique_ptr<rocksdb::Iterator> it(db_->NewIterator(options));
  for (it->Seek(std::string(prefix).append(from)); it->Valid(); it->Next()) {
    WEFT_ASSIGN_OR_RETURN(const bool more, visit(it->key().ToStringView().substr(prefix.size()),
                                                 it->value().ToStringView()));
    if (!more) break;
  }
  return FromRocks(it->status());
}

void AddToCounter(rocksdb::WriteBatch& batch, std::string_view key, std::uint64_t amount) {
  batch.Merge(key, {reinterpret_cast<const char*>(&amount), sizeof amount});
}

std::string EndOf(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  ++prefix.back();
  return prefix;
}

}  // namespace weft
