#include "server/store/rocks_backups.h"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <rocksdb/utilities/backup_engine.h>

#include "server/store/rocks_store.h"

namespace weft {
namespace {

template <typename Engine>
absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    return FailedPrecondition("the server cannot use its backup folder: {}", error.message());
  Engine* engine = nullptr;
  WEFT_RETURN_IF_ERROR(FromRocks(
      Engine::Open(rocksdb::BackupEngineOptions(folder), rocksdb::Env::Default(), &engine)));
  return std::unique_ptr<Engine>(engine);
}

BackupInfo InfoOf(const rocksdb::BackupInfo& info) {
  return {.id = info.backup_id, .time = info.timestamp, .bytes = info.size};
}

}  // namespace

RocksBackups::RocksBackups(RocksDb& db, std::filesystem::path folder)
    : db_(db), folder_(std::move(folder)), scratch_(db.folder() / "restoring") {
  std::error_code ignored;  // A restore may have been cut short.
  std::filesystem::remove_all(scratch_, ignored);
}

absl::StatusOr<BackupInfo> RocksBackups::Create(std::uint32_t keep,
                                                const std::function<bool()>& cancelled) {
  const std::scoped_lock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngine>(folder_));
  rocksdb::CreateBackupOptions options;
  options.progress_callback = [&] {
    if (cancelled()) engine->StopBackup();
  };
  rocksdb::BackupID id = 0;
  const rocksdb::Status status = engine->CreateNewBackup(options, &db_.raw(), &id);
  if (status.IsIncomplete()) return Cancelled("the backup was cancelled");
  WEFT_RETURN_IF_ERROR(FromRocks(status));
  rocksdb::BackupInfo info;
  WEFT_RETURN_IF_ERROR(FromRocks(engine->GetBackupInfo(id, &info)));
  if (keep > 0) WEFT_RETURN_IF_ERROR(FromRocks(engine->PurgeOldBackups(keep)));
  return InfoOf(info);
}

absl::StatusOr<std::vector<BackupInfo>> RocksBackups::List() {
  const std::scoped_lock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngineReadOnly>(folder_));
  std::vector<rocksdb::BackupInfo> found;
  engine->GetBackupInfo(&found);
  std::vector<BackupInfo> all(found.size());
  std::ranges::transform(found, all.begin(), InfoOf);
  return all;
}

absl::Status RocksBackups::Read(std::uint32_t id,
                                const std::function<absl::Status(const Store&)>& use) {
  const std::scoped_lock lock(mutex_);
  WEFT_ASSIGN_OR_RETURN(const auto engine, OpenEngine<rocksdb::BackupEngineReadOnly>(folder_));
  const absl::Cleanup remover = [this] {
    std::error_code ignored;
    std::filesystem::remove_all(scratch_, ignored);
  };
  // The engine would pass over it for an older one, without a word.
  std::vector<rocksdb::BackupID> damaged;
  engine->GetCorruptedBackups(&damaged);
  rocksdb::BackupInfo newest;
  engine->GetLatestBackupInfo(&newest).PermitUncheckedError();
  if (id == 0 && !damaged.empty() && std::ranges::max(damaged) > newest.backup_id) {
    return DataLoss(
        "the newest backup, {}, is damaged; give the id of one that `weft backups` lists",
        std::ranges::max(damaged));
  }
  // The engine checks each file against its checksum.
  const rocksdb::Status status = id == 0 ? engine->RestoreDBFromLatestBackup(scratch_, scratch_)
                                         : engine->RestoreDBFromBackup(id, scratch_, scratch_);
  if (status.IsNotFound())
    return NotFound("there is no such backup; `weft backups` lists those that exist");
  WEFT_RETURN_IF_ERROR(About("the backup", FromRocks(status)));
  WEFT_ASSIGN_OR_RETURN(const auto store, OpenRocksStore(scratch_, {.upkeep = false}));
  return use(*store);
}

}  // namespace weft
