#include "server/rpc/handlers.h"

#include "weft/v1/status.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::GetStatusRequest& /*request*/,
                    v1::GetStatusResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<Trouble> troubles, call.check_health());
  response.set_read_only(StopsWrites(troubles));
  for (const Trouble& trouble : troubles) {
    v1::GetStatusResponse::Trouble& out = *response.add_troubles();
    out.set_cause(trouble.cause);
    out.set_message(trouble.message);
  }
  return absl::OkStatus();
}

}  // namespace weft::rpc
