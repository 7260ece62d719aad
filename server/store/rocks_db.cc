#include "server/store/rocks_db.h"

#include <bit>
#include <cstring>
#include <thread>

#include <rocksdb/convenience.h>
#include <rocksdb/file_checksum.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "RocksDB's counters are little-endian");

constexpr std::string_view kFormatKey = "format";
constexpr std::string_view kFormatVersion = "1";

// The first key after all that start with `prefix`.
std::string EndOf(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  ++prefix.back();
  return prefix;
}

absl::StatusOr<rocksdb::Options> MakeOptions(const RocksOptions& given) {
  rocksdb::Options options;
  if (given.env != nullptr) options.env = given.env;
  options.create_if_missing = true;
  // Signatures and JPEGs do not compress.
  options.compression = rocksdb::kNoCompression;
  // Pictures go to files of their own, which compaction does not rewrite.
  options.enable_blob_files = true;
  options.min_blob_size = 2048;
  options.blob_garbage_collection_force_threshold = 0.5;
  // The default drops everything after damage in the middle of the log, acknowledged or not.
  options.wal_recovery_mode = given.salvage
                                  ? rocksdb::WALRecoveryMode::kPointInTimeRecovery
                                  : rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.level_compaction_dynamic_level_bytes = true;
  options.disable_auto_compactions = true;  // Until StartCompacting.
  options.keep_log_file_num = 4;
  options.max_log_file_size = 16 << 20;
  options.db_host_id = "";
  options.file_checksum_gen_factory = rocksdb::GetFileChecksumGenCrc32cFactory();
  // Spreads the writing of large files, which would otherwise hold up the log's syncs.
  options.bytes_per_sync = 4 << 20;

  options.max_open_files = 512;
  // Every ingest first asks for an id that is usually not there.
  rocksdb::BlockBasedTableOptions table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.block_size = 16 << 10;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::MergeOperator::CreateFromString(
      rocksdb::ConfigOptions(), "uint64add", &options.merge_operator)));
  return options;
}

std::uintmax_t DataBytes(const std::filesystem::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    const std::filesystem::path kind = file.path().extension();
    if (kind == ".sst" || kind == ".blob" || kind == ".log") bytes += file.file_size(ignored);
  }
  return bytes;
}

// Reads without the lock and without writing, so that a store that is refused stays as it is.
absl::Status Inspect(const rocksdb::Options& options, const std::filesystem::path& folder) {
  // Reading more would slow the start. Every block is still checked whenever it is read.
  constexpr std::uintmax_t kMostToVerify = 256 << 20;
  const std::uintmax_t bytes = DataBytes(folder);
  if (std::error_code ignored; !std::filesystem::exists(folder / "CURRENT", ignored)) {
    // RocksDB would start afresh, and delete the rest.
    return bytes == 0 ? absl::OkStatus()
                      : DataLoss("the store is damaged: its file CURRENT is missing");
  }
  rocksdb::DB* opened = nullptr;
  if (const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder, &opened);
      !status.ok()) {
    return {FromRocks(status).code(), fmt::format("{}; if a power cut tore the end of its log, "
                                                  "copy the folder and start once with --salvage",
                                                  MessageOf(FromRocks(status)))};
  }
  const std::unique_ptr<rocksdb::DB> db(opened);
  std::string version;
  const rocksdb::Status status = db->Get({}, kFormatKey, &version);
  if (status.IsNotFound()) {
    // A first start may have been cut short before it wrote anything.
    if (db->GetLatestSequenceNumber() == 0) return absl::OkStatus();
    return FailedPrecondition("this is a RocksDB database, but not one of Weft's");
  }
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  if (version == kFormatVersion)
    return bytes > kMostToVerify ? absl::OkStatus() : FromRocks(db->VerifyFileChecksums({}));
  return FailedPrecondition(
      "the store has format version {}, and this Weft reads version {}; use a newer Weft", version,
      kFormatVersion);
}

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsNoSpace())
    return ResourceExhausted("the server's disk is full: {}", status.ToString());
  if (status.IsCorruption() || status.IsPathNotFound())
    return DataLoss("the store is damaged: {}", status.ToString());
  return Internal("the store failed: {}", status.ToString());
}

absl::StatusOr<std::shared_ptr<RocksDb>> RocksDb::Open(const std::filesystem::path& folder,
                                                       const RocksOptions& given) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return FailedPrecondition("cannot make the folder: {}", error.message());
  WEFT_ASSIGN_OR_RETURN(rocksdb::Options options, MakeOptions(given));
  rocksdb::FileLock* lock = nullptr;
  if (const rocksdb::Status status = options.env->LockFile(folder / "LOCK", &lock); !status.ok()) {
    return FailedPrecondition("cannot lock the store, so another weftd may be using it: {}",
                              status.ToString());
  }
  WEFT_RETURN_IF_ERROR(FromRocks(options.env->UnlockFile(lock)));
  WEFT_RETURN_IF_ERROR(Inspect(options, folder));

  std::shared_ptr<RocksDb> db(new RocksDb);
  options.compaction_filter = &db->abandoned_;
  rocksdb::DB* opened = nullptr;
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::DB::Open(options, folder, &opened)));
  db->db_.reset(opened);
  if (opened->GetLatestSequenceNumber() == 0) {
    rocksdb::WriteBatch batch;
    batch.Put(kFormatKey, kFormatVersion);
    WEFT_RETURN_IF_ERROR(db->Commit(batch));
  }
  return db;
}

absl::Status RocksDb::StartCompacting() {
  return FromRocks(db_->EnableAutoCompaction({db_->DefaultColumnFamily()}));
}

// The flush only spares the next start a replay of the log, so its failure loses nothing.
RocksDb::~RocksDb() {
  if (db_ != nullptr) db_->Flush({}).PermitUncheckedError();
}

absl::StatusOr<std::optional<std::string>> RocksDb::Get(std::string_view key,
                                                        const rocksdb::Snapshot* moment) const {
  rocksdb::ReadOptions options;
  options.snapshot = moment;
  std::string value;
  const rocksdb::Status status = db_->Get(options, key, &value);
  if (status.IsNotFound()) return std::optional<std::string>();
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  return std::optional(std::move(value));
}

absl::Status RocksDb::Scan(const std::string& prefix, std::string_view from, const Visitor& visit,
                           const rocksdb::Snapshot* moment) const {
  const std::string end = EndOf(prefix);
  const rocksdb::Slice upper_bound(end);
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &upper_bound;
  options.fill_cache = false;
  options.snapshot = moment;
  const std::unique_ptr<rocksdb::Iterator> it(db_->NewIterator(options));
  for (it->Seek(prefix + std::string(from)); it->Valid(); it->Next()) {
    WEFT_ASSIGN_OR_RETURN(const bool more, visit(it->key().ToStringView().substr(prefix.size()),
                                                 it->value().ToStringView()));
    if (!more) break;
  }
  return FromRocks(it->status());
}

absl::Status RocksDb::Commit(rocksdb::WriteBatch& batch) {
  rocksdb::WriteOptions options;
  options.sync = true;
  return FromRocks(db_->Write(options, &batch));
}

void RocksDb::AddToCounter(rocksdb::WriteBatch& batch, std::string_view key, std::uint64_t amount) {
  batch.Merge(key, {reinterpret_cast<const char*>(&amount), sizeof amount});
}

absl::StatusOr<std::uint64_t> RocksDb::GetCounter(std::string_view key) const {
  WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, Get(key));
  std::uint64_t count = 0;
  if (bytes) std::memcpy(&count, bytes->data(), std::min(bytes->size(), sizeof count));
  return count;
}

// RocksDB's collection copies the oldest pictures in every compaction, garbage or not, which would
// slow an ingest more and more.
void RocksDb::CollectGarbageIfWorthwhile() {
  std::uint64_t all = 0, garbage = 0;
  db_->GetIntProperty(rocksdb::DB::Properties::kLiveBlobFileSize, &all);
  db_->GetIntProperty(rocksdb::DB::Properties::kLiveBlobFileGarbageSize, &garbage);
  const bool worthwhile = garbage > all / 10;
  if (worthwhile == db_->GetOptions().enable_blob_garbage_collection) return;
  // After a failure, the next call tries again.
  db_->SetOptions({{"enable_blob_garbage_collection", worthwhile ? "true" : "false"}})
      .PermitUncheckedError();
}

void RocksDb::Reclaim(const std::stop_token& stop) {
  CollectGarbageIfWorthwhile();
  const std::optional<std::string> prefix = abandoned_.Any();
  if (!prefix) return;
  std::atomic<bool> cancelled = false;
  const std::stop_callback on_stop(stop, [&] { cancelled = true; });
  rocksdb::CompactRangeOptions options;
  options.canceled = &cancelled;
  options.exclusive_manual_compaction = false;
  const std::string end = EndOf(*prefix);
  const rocksdb::Slice from(*prefix), to(end);
  // After a failure, such as a full disk, it is tried again in a while.
  if (db_->CompactRange(options, &from, &to).ok()) return abandoned_.Remove(*prefix);
  for (int i = 0; i < 100 && !cancelled; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace weft
