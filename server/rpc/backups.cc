#include "server/rpc/backups.h"

#include <fmt/chrono.h>

#include "server/collection/transfer.h"
#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

void Fill(const BackupInfo& info, v1::Backup& out) {
  out.set_id(info.id);
  out.set_time(fmt::format("{:%FT%TZ}", fmt::gmtime(info.time)));
  out.set_bytes(info.bytes);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CreateBackupRequest& request,
                    v1::CreateBackupResponse& response) {
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.store.backups());
  WEFT_ASSIGN_OR_RETURN(const BackupInfo info, backups->Create(request.keep(), call.cancelled));
  Fill(info, *response.mutable_backup());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListBackupsRequest& /*request*/,
                    v1::ListBackupsResponse& response) {
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.store.backups());
  WEFT_ASSIGN_OR_RETURN(const std::vector<BackupInfo> all, backups->List());
  for (const BackupInfo& info : all) Fill(info, *response.add_backups());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::RestoreBackupRequest& request,
                    const Writer<v1::RestoreBackupResponse>& write) {
  if (request.collection().empty() && !request.new_name().empty())
    return InvalidArgument("a new name is for one collection; say which");
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.store.backups());
  Progress progress = StreamedProgress(call, write);
  progress.Begin("reading the backup", 1);
  v1::RestoreBackupResponse response;
  const auto name_of = [&](const auto& items) {
    return request.new_name().empty() ? items->info().name : request.new_name();
  };
  const auto restore = [&](const Store& backup) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(auto chosen, backup.List());
    std::erase_if(chosen, [&](const auto& items) {
      return !request.collection().empty() && items->info().name != request.collection();
    });
    if (chosen.empty() && !request.collection().empty())
      return NotFound("the backup has no collection '{}'", request.collection());
    for (const auto& items : chosen) {
      if (call.store.Open(name_of(items)).ok()) {
        return AlreadyExists(
            "collection '{}' exists, and a restore overwrites nothing; drop it, or restore it with "
            "--collection and --as",
            name_of(items));
      }
    }
    for (const auto& items : chosen) {
      WEFT_ASSIGN_OR_RETURN(const auto copy,
                            CopyCollection(*items, call.store, name_of(items), progress));
      WEFT_RETURN_IF_ERROR(Describe(*copy, *response.add_collections()));
    }
    return absl::OkStatus();
  };
  WEFT_RETURN_IF_ERROR(backups->Read(request.id(), restore));
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
