#include "server/store/rocks/reclaim.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <vector>

#include <rocksdb/metadata.h>

namespace weft {
namespace {

bool Compact(rocksdb::DB& db, rocksdb::CompactRangeOptions options, const rocksdb::Slice* from,
             const rocksdb::Slice* to, const std::stop_token& stop) {
  std::atomic<bool> cancelled = false;
  const std::stop_callback on_stop(stop, [&] { cancelled = true; });
  options.canceled = &cancelled;
  options.exclusive_manual_compaction = false;
  // Otherwise a table that was only moved to the last level would keep its garbage.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  return db.CompactRange(options, from, to).ok();
}

// Also rewrites this share of the picture files, oldest first.
bool CompactAll(rocksdb::DB& db, double share, const std::stop_token& stop) {
  rocksdb::CompactRangeOptions options;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
  options.blob_garbage_collection_age_cutoff = share;
  return Compact(db, options, nullptr, nullptr, stop);
}

// Oldest first.
std::vector<rocksdb::BlobMetaData> PictureFiles(rocksdb::DB& db) {
  rocksdb::ColumnFamilyMetaData all;
  db.GetColumnFamilyMetaData(&all);
  return all.blob_files;
}

}  // namespace

// RocksDB's collection copies the oldest pictures in every compaction, garbage or not, which would
// slow an ingest more and more.
void CollectGarbageIfWorthwhile(rocksdb::DB& db) {
  std::uint64_t all = 0, garbage = 0;
  db.GetIntProperty(rocksdb::DB::Properties::kLiveBlobFileSize, &all);
  db.GetIntProperty(rocksdb::DB::Properties::kLiveBlobFileGarbageSize, &garbage);
  const bool worthwhile = garbage > all / 10;
  if (worthwhile == db.GetOptions().enable_blob_garbage_collection) return;
  // After a failure, the next call tries again.
  db.SetOptions({{"enable_blob_garbage_collection", worthwhile ? "true" : "false"}})
      .PermitUncheckedError();
}

bool CompactPrefix(rocksdb::DB& db, const std::string& prefix, const std::stop_token& stop) {
  const std::string end = EndOf(prefix);
  const rocksdb::Slice from(prefix), to(end);
  // Copying other collections' pictures could take more room than there is.
  rocksdb::CompactRangeOptions options;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kDisable;
  return Compact(db, options, &from, &to, stop);
}

void CollectAllGarbage(rocksdb::DB& db, const std::function<std::uint64_t()>& free_space,
                       const std::stop_token& stop) {
  // RocksDB learns what is garbage only as it compacts.
  if (!CompactAll(db, 0, stop)) return;
  // Each round rewrites at least one file, so this many are enough.
  for (std::size_t rounds = PictureFiles(db).size(); rounds > 0; --rounds) {
    const std::vector<rocksdb::BlobMetaData> files = PictureFiles(db);
    // Half of the free space is left for the tables, which are rewritten too.
    const std::uint64_t room = free_space() / 2;
    std::uint64_t to_copy = 0;
    std::size_t count = 0;
    for (auto file = files.begin(); file != files.end(); ++file, ++count) {
      to_copy += file->total_blob_bytes - file->garbage_blob_bytes;
      const bool garbage_ahead = std::any_of(
          file, files.end(), [](const auto& later) { return later.garbage_blob_count > 0; });
      if (to_copy > room || !garbage_ahead) break;
    }
    // RocksDB rounds the number of files down, so half a file is added.
    const double share = (static_cast<double>(count) + 0.5) / static_cast<double>(files.size());
    if (count == 0 || !CompactAll(db, std::min(share, 1.0), stop)) return;
  }
}

void RemoveUnusedTables(const rocksdb::Options& options, const std::filesystem::path& folder,
                        const StandIns& stand_ins) {
  const auto db = RocksInstance::Open(options, folder, RocksInstance::Mode::kReadOnly, stand_ins);
  if (!db.ok()) return;
  rocksdb::ColumnFamilyMetaData all;
  (*db)->raw().GetColumnFamilyMetaData(&all);
  std::set<std::uint64_t> used;
  for (const rocksdb::BlobMetaData& file : all.blob_files) used.insert(file.blob_file_number);
  for (const rocksdb::LevelMetaData& level : all.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) used.insert(file.file_number);
  }
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    const std::filesystem::path kind = file.path().extension();
    const std::uint64_t number = std::strtoull(file.path().stem().c_str(), nullptr, 10);
    if ((kind == ".sst" || kind == ".blob") && number != 0 && !used.contains(number))
      options.env->DeleteFile(file.path()).PermitUncheckedError();
  }
}

}  // namespace weft
