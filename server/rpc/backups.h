// Handlers for backups. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/transfer.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::CreateBackupRequest& request,
                    v1::CreateBackupResponse& response);
absl::Status Handle(const Call& call, const v1::ListBackupsRequest& request,
                    v1::ListBackupsResponse& response);
absl::Status Handle(const Call& call, const v1::VerifyBackupsRequest& request,
                    const Writer<v1::VerifyBackupsResponse>& write);
absl::Status Handle(const Call& call, const v1::RestoreBackupRequest& request,
                    const Writer<v1::RestoreBackupResponse>& write);

}  // namespace weft::rpc
