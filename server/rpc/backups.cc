#include <fmt/chrono.h>

#include "server/collection/validate.h"
#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "server/rpc/receipts.h"
#include "weft/v1/transfer.pb.h"

namespace weft::rpc {
namespace {

void Fill(const BackupInfo& info, v1::Backup& out) {
  out.set_id(info.id);
  if (!info.damage.ok()) *out.mutable_damage() = ToError(info.damage);
  if (info.time != 0) out.set_time(fmt::format("{:%FT%TZ}", fmt::gmtime(info.time)));
  out.set_bytes(info.bytes);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CreateBackupRequest& request,
                    v1::CreateBackupResponse& response) {
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.collections.store().backups());
  WEFT_ASSIGN_OR_RETURN(
      const BackupInfo info,
      backups->Create(request.keep(), ReceiptKey(call, {"backup"}), call.cancelled));
  Fill(info, *response.mutable_backup());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListBackupsRequest& /*request*/,
                    v1::ListBackupsResponse& response) {
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.collections.store().backups());
  WEFT_ASSIGN_OR_RETURN(const std::vector<BackupInfo> all, backups->List());
  for (const BackupInfo& info : all) Fill(info, *response.add_backups());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::VerifyBackupsRequest& request,
                    const Writer<v1::VerifyBackupsResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.collections.store().backups());
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(const std::vector<BackupInfo> all, backups->Verify(request.id(), progress));
  v1::VerifyBackupsResponse response;
  for (const BackupInfo& info : all) Fill(info, *response.add_backups());
  write(response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::RestoreBackupRequest& request,
                    const Writer<v1::RestoreBackupResponse>& write) {
  if (!request.new_name().empty()) {
    if (request.collection().empty())
      return InvalidArgument("a new name is for one collection; say which");
    WEFT_RETURN_IF_ERROR(ValidateCollectionName(request.new_name()));
  }
  WEFT_ASSIGN_OR_RETURN(Backups * backups, call.collections.store().backups());
  Progress progress = StreamedProgress(call, write);
  const RestoreJob job{.backup = request.id(),
                       .collection = request.collection(),
                       .new_name = request.new_name(),
                       .receipt_key = ReceiptKey(call, {"restore", request.SerializeAsString()})};
  const auto restore = [&]() -> absl::StatusOr<std::string> {
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, backups->Restore(job, progress));
    return RestoreJob::AnswerOf(names);
  };
  WEFT_ASSIGN_OR_RETURN(const std::string answer, Once(call, job.receipt_key, restore));
  v1::RestoreBackupResponse response;
  for (const std::string& name : RestoreJob::NamesIn(answer)) {
    WEFT_ASSIGN_OR_RETURN(const auto restored, call.collections.OpenToRead(name));
    WEFT_RETURN_IF_ERROR(Describe(*restored, *response.add_collections()));
  }
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
