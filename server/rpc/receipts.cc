#include "server/rpc/receipts.h"

#include <absl/strings/escaping.h>

#include "server/collection/sha256.h"

namespace weft::rpc {

std::string ReceiptKey(const Call& call, std::initializer_list<std::string_view> subject) {
  if (call.idempotency_key.empty()) return "";
  Sha256 hash;
  hash.Add(call.idempotency_key);
  for (const std::string_view part : subject) hash.Add(part);
  return absl::WebSafeBase64Escape(hash.Finish());
}

absl::StatusOr<std::string> Once(const Call& call, const std::string& key,
                                 const std::function<absl::StatusOr<std::string>()>& work) {
  if (key.empty()) return work();
  WEFT_ASSIGN_OR_RETURN(std::optional<std::string> earlier,
                        call.collections.store().FindReceipt(key));
  if (earlier) return *earlier;
  absl::StatusOr<std::string> answer = work();
  if (answer.ok()) return answer;
  // The first attempt may still have been under way, here or on another replica.
  earlier = call.collections.store().FindReceipt(key).value_or(std::nullopt);
  return earlier ? *earlier : answer;
}

absl::Status Once(const Call& call, const Receipt& receipt,
                  const std::function<absl::Status()>& work) {
  const auto answering = [&]() -> absl::StatusOr<std::string> {
    WEFT_RETURN_IF_ERROR(work());
    return "";
  };
  return Once(call, receipt.key, answering).status();
}

}  // namespace weft::rpc
