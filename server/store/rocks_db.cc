#include "server/store/rocks_db.h"

#include <bit>
#include <cstring>

#include <rocksdb/convenience.h>
#include <rocksdb/experimental.h>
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

absl::StatusOr<rocksdb::Options> MakeOptions() {
  rocksdb::Options options;
  options.create_if_missing = true;
  // Signatures and JPEGs do not compress.
  options.compression = rocksdb::kNoCompression;
  // Pictures go to files of their own, which compaction does not rewrite.
  options.enable_blob_files = true;
  options.min_blob_size = 2048;
  options.enable_blob_garbage_collection = true;
  // The default drops everything after damage in the middle of the log, acknowledged or not.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.keep_log_file_num = 4;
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

// Reads without the lock and without writing, so that a store that is not ours stays as it is.
absl::Status CheckFormat(const rocksdb::Options& options, const std::filesystem::path& folder) {
  rocksdb::DB* opened = nullptr;
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::DB::OpenForReadOnly(options, folder, &opened)));
  const std::unique_ptr<rocksdb::DB> db(opened);
  std::string version;
  const rocksdb::Status status = db->Get({}, kFormatKey, &version);
  if (status.IsNotFound()) {
    // A first start may have been cut short before it wrote anything.
    if (db->GetLatestSequenceNumber() == 0) return absl::OkStatus();
    return FailedPrecondition("this is a RocksDB database, but not one of Weft's");
  }
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  if (version == kFormatVersion) return absl::OkStatus();
  return FailedPrecondition(
      "the store has format version {}, and this Weft reads version {}; use a newer Weft", version,
      kFormatVersion);
}

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsNoSpace())
    return ResourceExhausted("the server's disk is full: {}", status.ToString());
  if (status.IsCorruption()) return DataLoss("the store is damaged: {}", status.ToString());
  return Internal("the store failed: {}", status.ToString());
}

absl::StatusOr<std::shared_ptr<RocksDb>> RocksDb::Open(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return FailedPrecondition("cannot make the folder: {}", error.message());
  WEFT_ASSIGN_OR_RETURN(const rocksdb::Options options, MakeOptions());
  rocksdb::FileLock* lock = nullptr;
  if (const rocksdb::Status status = options.env->LockFile(folder / "LOCK", &lock); !status.ok()) {
    return FailedPrecondition("cannot lock the store, so another weftd may be using it: {}",
                              status.ToString());
  }
  WEFT_RETURN_IF_ERROR(FromRocks(options.env->UnlockFile(lock)));
  if (std::filesystem::exists(folder / "CURRENT", error))
    WEFT_RETURN_IF_ERROR(CheckFormat(options, folder));

  rocksdb::DB* opened = nullptr;
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::DB::Open(options, folder, &opened)));
  std::shared_ptr<RocksDb> db(new RocksDb(opened));
  if (opened->GetLatestSequenceNumber() == 0) {
    rocksdb::WriteBatch batch;
    batch.Put(kFormatKey, kFormatVersion);
    WEFT_RETURN_IF_ERROR(db->Commit(batch));
  }
  return db;
}

// The flush only spares the next start a replay of the log, so its failure loses nothing.
RocksDb::~RocksDb() { db_->Flush({}).PermitUncheckedError(); }

absl::StatusOr<std::optional<std::string>> RocksDb::Get(std::string_view key) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, key, &value);
  if (status.IsNotFound()) return std::optional<std::string>();
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  return std::optional(std::move(value));
}

absl::Status RocksDb::Scan(const std::string& prefix, std::string_view from,
                           const Visitor& visit) const {
  const std::string end = EndOf(prefix);
  const rocksdb::Slice upper_bound(end);
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &upper_bound;
  options.fill_cache = false;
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

void RocksDb::DeletePrefix(rocksdb::WriteBatch& batch, const std::string& prefix) {
  batch.DeleteRange(prefix, EndOf(prefix));
}

void RocksDb::Reclaim(const std::string& prefix) {
  const std::string end = EndOf(prefix);
  const rocksdb::Slice from(prefix), to(end);
  // Ordinary compaction gets there too, so a failure here only delays it.
  db_->Flush({}).PermitUncheckedError();
  rocksdb::experimental::SuggestCompactRange(db_.get(), &from, &to).PermitUncheckedError();
}

}  // namespace weft
