#include "server/store/rocks/backups.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <rocksdb/file_checksum.h>
#include <rocksdb/utilities/backup_engine.h>
#include <spdlog/spdlog.h>

#include "base/remedy.h"
#include "server/store/rocks/inspection.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Reader = rocksdb::BackupEngineReadOnlyBase;

// The store's own words would blame the wrong disk.
absl::Status FromBackup(const rocksdb::Status& status) {
  const absl::Status general = FromRocks(status);
  if (general.ok()) return absl::OkStatus();
  if (absl::IsResourceExhausted(general))
    return ResourceExhausted("the disk of the backups is full: {}", status.ToString());
  if (absl::IsDataLoss(general) || status.IsNotFound())
    return DataLoss("a file is damaged or missing: {}", status.ToString());
  return FailedPrecondition("the server cannot use its backup folder: {}", status.ToString());
}

absl::Status NoSuchBackup() {
  return Advise(NotFound("there is no such backup"), remedy::kListBackups);
}

template <typename Engine>
absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    return FailedPrecondition("the server cannot use its backup folder: {}", error.message());
  Engine* engine = nullptr;
  WEFT_RETURN_IF_ERROR(FromBackup(
      Engine::Open(rocksdb::BackupEngineOptions(folder), rocksdb::Env::Default(), &engine)));
  return std::unique_ptr<Engine>(engine);
}

BackupInfo InfoOf(const rocksdb::BackupInfo& info) {
  return {.id = info.backup_id, .time = info.timestamp, .bytes = info.size};
}

// Those whose list of files can be read, and whose files are all there. Oldest first.
std::vector<rocksdb::BackupInfo> Listed(const Reader& engine) {
  std::vector<rocksdb::BackupInfo> listed;
  engine.GetBackupInfo(&listed);
  return listed;
}

// In order, and with those that are too damaged to be listed.
std::vector<rocksdb::BackupID> AllIds(const Reader& engine) {
  std::vector<rocksdb::BackupID> ids;
  engine.GetCorruptedBackups(&ids);
  for (const rocksdb::BackupInfo& info : Listed(engine)) ids.push_back(info.backup_id);
  std::ranges::sort(ids);
  return ids;
}

// A backup as a database, which is read where it lies.
struct OpenBackup {
  // Fails unless every file has its checksum, and a server could start on them.
  static absl::StatusOr<OpenBackup> Verified(const Reader& engine, rocksdb::BackupID id) {
    OpenBackup backup;
    WEFT_RETURN_IF_ERROR(FromBackup(engine.GetBackupInfo(id, &backup.info, true)));
    WEFT_RETURN_IF_ERROR(FromBackup(engine.VerifyBackup(id, true)));
    WEFT_ASSIGN_OR_RETURN(const auto options, BaseOptions(backup.info.env_for_open.get()));
    WEFT_ASSIGN_OR_RETURN(const auto logs, ReadLogs(*options.env, backup.info.name_for_open));
    if (HasDamageBeforeTheTail(logs)) return DataLoss("its log is damaged");
    WEFT_ASSIGN_OR_RETURN(const Inspection found,
                          Inspect(options, backup.info.name_for_open, logs));
    if (found.read_only == nullptr) return DataLoss("it holds no store");
    backup.db = found.read_only;
    return backup;
  }

  rocksdb::BackupInfo info;  // It owns the file system that `db` reads through.
  std::shared_ptr<const RocksInstance> db;
};

std::string ChecksumOfFile(const fs::path& path) {
  const auto crc = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  std::ifstream file(path, std::ios::binary);
  for (std::string chunk(1 << 20, '\0'); file.read(chunk.data(), std::ssize(chunk)).gcount() > 0;)
    crc->Update(chunk.data(), file.gcount());
  crc->Finalize();
  return crc->GetChecksum();
}

// The engine shares a file by its name alone. This replaces each damaged one that backup `id` uses
// with the store's own copy, which mends the older backups that share it too.
absl::Status MendSharedFiles(const Reader& engine, rocksdb::BackupID id, const fs::path& folder,
                             const std::vector<rocksdb::LiveFileStorageInfo>& live_files) {
  rocksdb::BackupInfo info;
  WEFT_RETURN_IF_ERROR(FromBackup(engine.GetBackupInfo(id, &info, true)));
  for (const rocksdb::BackupFileInfo& file : info.file_details) {
    if (!file.relative_filename.starts_with("shared")) continue;
    // A shared file's name starts with its number in the store.
    const fs::path shared = folder / file.relative_filename, draft = shared.string() + ".tmp";
    const auto live = std::ranges::find(live_files, std::stoull(shared.filename()),
                                        &rocksdb::LiveFileStorageInfo::file_number);
    if (live == live_files.end() || ChecksumOfFile(shared) == live->file_checksum) continue;
    std::error_code error;
    fs::copy_file(fs::path(live->directory) / live->relative_filename, draft,
                  fs::copy_options::overwrite_existing, error);
    if (!error && ChecksumOfFile(draft) == live->file_checksum) {
      std::unique_ptr<rocksdb::WritableFile> copy;
      WEFT_RETURN_IF_ERROR(
          FromBackup(rocksdb::Env::Default()->ReopenWritableFile(draft, &copy, {})));
      WEFT_RETURN_IF_ERROR(FromBackup(copy->Fsync()));
      fs::rename(draft, shared, error);
      if (!error) spdlog::warn("replaced the damaged file {} of the backups", shared.string());
    }
    fs::remove(draft, error);
  }
  return absl::OkStatus();
}

// The engine makes no backup at all while a shared file has another size than its name ends with.
// Once the file is out of the way, it copies it again.
void SetAsideFilesOfWrongSize(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(folder / "shared_checksum", ignored)) {
    if (!file.path().stem().string().ends_with(fmt::format("_{}", file.file_size(ignored))))
      fs::rename(file, folder / (file.path().filename().string() + ".damaged"), ignored);
  }
}

// A damaged backup does not count as one that is kept.
absl::Status Purge(const fs::path& folder, std::uint32_t keep) {
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngine>(folder));
  const std::vector<rocksdb::BackupInfo> listed = Listed(*engine);
  if (keep == 0 || listed.size() < keep) return absl::OkStatus();
  for (const rocksdb::BackupID id : AllIds(*engine)) {
    if (id < listed[listed.size() - keep].backup_id)
      WEFT_RETURN_IF_ERROR(FromBackup(engine->DeleteBackup(id)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BackupInfo> RocksBackups::CreateVerified(const std::string& receipt_key,
                                                        const std::function<bool()>& cancelled) {
  const std::shared_ptr<const RocksInstance> instance = db_.instance();
  rocksdb::DB& db = instance->raw();
  // The store's files must stay until the backup is verified, in case they are needed to mend it.
  const bool held = db.DisableFileDeletions().ok();
  const absl::Cleanup let_go = [&] {
    if (held) db.EnableFileDeletions(false).PermitUncheckedError();
  };
  std::vector<rocksdb::LiveFileStorageInfo> live_files;
  WEFT_RETURN_IF_ERROR(FromRocks(
      db.GetLiveFilesStorageInfo({.include_checksum_info = true,
                                  .wal_size_for_flush = std::numeric_limits<std::uint64_t>::max()},
                                 &live_files)));

  WEFT_ASSIGN_OR_RETURN(auto engine, OpenEngine<rocksdb::BackupEngine>(folder_));
  // An attempt that ended with the server may have left a backup that is not verified yet.
  const std::vector<rocksdb::BackupInfo> listed = Listed(*engine);
  const auto earlier = std::ranges::find(listed, receipt_key, &rocksdb::BackupInfo::app_metadata);
  rocksdb::BackupID id = receipt_key.empty() || earlier == listed.end() ? 0 : earlier->backup_id;
  if (id == 0) {
    rocksdb::CreateBackupOptions options;
    options.progress_callback = [&] {
      if (cancelled()) engine->StopBackup();
    };
    const rocksdb::Status status =
        engine->CreateNewBackupWithMetadata(options, &db, receipt_key, &id);
    if (status.IsIncomplete()) return Cancelled("the backup was cancelled");
    WEFT_RETURN_IF_ERROR(FromBackup(status));
  }
  absl::StatusOr<OpenBackup> backup = OpenBackup::Verified(*engine, id);
  if (!backup.ok() && MendSharedFiles(*engine, id, folder_, live_files).ok()) {
    // An engine remembers the sizes that the files had when it was opened.
    engine.reset();
    WEFT_ASSIGN_OR_RETURN(engine, OpenEngine<rocksdb::BackupEngine>(folder_));
    backup = OpenBackup::Verified(*engine, id);
  }
  if (backup.ok()) return InfoOf(backup->info);
  engine->DeleteBackup(id).PermitUncheckedError();
  return backup.status();
}

absl::StatusOr<BackupInfo> RocksBackups::Create(std::uint32_t keep, const std::string& receipt_key,
                                                const std::function<bool()>& cancelled) {
  const MutexLock lock(mutex_);
  absl::StatusOr<BackupInfo> made = CreateVerified(receipt_key, cancelled);
  if (absl::IsDataLoss(made.status())) {
    SetAsideFilesOfWrongSize(folder_);
    // The store's own log may have rotted. What it held is still whole in memory.
    if (!db_.trouble()) db_.instance()->raw().Flush({}).PermitUncheckedError();
    made = CreateVerified(receipt_key, cancelled);
  }
  WEFT_RETURN_IF_ERROR(About("no backup was made, and none was deleted", made.status()));
  if (keep > 0) {
    WEFT_RETURN_IF_ERROR(About(fmt::format("backup {} was made, but older ones stay", made->id),
                               Purge(folder_, keep)));
  }
  return made;
}

absl::StatusOr<std::vector<BackupInfo>> RocksBackups::List() {
  const MutexLock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngineReadOnly>(folder_));
  std::vector<BackupInfo> all;
  std::ranges::transform(Listed(*engine), std::back_inserter(all), InfoOf);
  return all;
}

absl::StatusOr<std::vector<BackupInfo>> RocksBackups::Verify(std::uint32_t id, Progress& progress) {
  const MutexLock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngineReadOnly>(folder_));
  std::vector<rocksdb::BackupID> ids = AllIds(*engine);
  if (id != 0) std::erase_if(ids, [&](rocksdb::BackupID other) { return other != id; });
  if (id != 0 && ids.empty()) return NoSuchBackup();
  std::vector<BackupInfo> verified;
  progress.Begin("verifying", ids.size());
  for (const rocksdb::BackupID one : ids) {
    rocksdb::BackupInfo info;
    engine->GetBackupInfo(one, &info).PermitUncheckedError();  // Verified fails for the same cause.
    info.backup_id = one;
    verified.push_back(InfoOf(info));
    verified.back().damage = OpenBackup::Verified(*engine, one).status();
    if (!progress.Advance(1)) return progress.status();
  }
  return verified;
}

absl::StatusOr<std::vector<std::string>> RocksBackups::Restore(const RestoreJob& job,
                                                               Progress& progress) {
  const MutexLock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngineReadOnly>(folder_));
  // The engine's own choice of the newest would pass over a damaged one, without a word.
  const std::vector<rocksdb::BackupID> ids = AllIds(*engine);
  const rocksdb::BackupID id = job.backup == 0 && !ids.empty() ? ids.back() : job.backup;
  if (!std::ranges::binary_search(ids, id)) return NoSuchBackup();
  progress.Begin("verifying the backup", 1);
  const absl::StatusOr<OpenBackup> backup = OpenBackup::Verified(*engine, id);
  if (absl::IsDataLoss(backup.status())) {
    return Advise(
        DataLoss("{} is damaged: {}",
                 job.backup == 0 ? fmt::format("the newest backup, {},", id) : "the backup",
                 MessageOf(backup.status())),
        remedy::kVerifyBackups);
  }
  WEFT_RETURN_IF_ERROR(backup.status());
  return copy_in_(*backup->db, job, progress);
}

}  // namespace weft
