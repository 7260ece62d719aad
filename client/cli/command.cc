#include "client/cli/command.h"

#include <absl/strings/cord.h>

namespace weft::cli {
namespace {

constexpr const char* kUsageMark = "weft.usage";

}  // namespace

absl::Status WrongUsage(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsageMark, absl::Cord());
  return status;
}

bool IsWrongUsage(const absl::Status& status) { return status.GetPayload(kUsageMark).has_value(); }

}  // namespace weft::cli
