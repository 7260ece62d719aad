#include "server/store/rocks/receipts.h"

#include <ctime>

#include "server/store/rocks/keys.h"

namespace weft {
namespace {

// A value is the time in seconds, as this many decimal digits, and then the answer.
constexpr std::size_t kTimeDigits = 12;

std::string TimeText(std::time_t time) { return fmt::format("{:0{}}", time, kTimeDigits); }
std::string KeyOf(std::string_view key) { return std::string(keys::kReceipts).append(key); }

}  // namespace

void AddReceipt(const Receipt& receipt, rocksdb::WriteBatch& batch) {
  if (!receipt.key.empty())
    batch.Put(KeyOf(receipt.key), TimeText(std::time(nullptr)) + receipt.answer);
}

absl::StatusOr<std::optional<std::string>> ReadReceipt(const RocksDb& db, const std::string& key) {
  WEFT_ASSIGN_OR_RETURN(std::optional<std::string> value, db.instance()->Get(KeyOf(key)));
  if (value) value->erase(0, kTimeDigits);
  return value;
}

absl::Status ForgetOldReceipts(RocksDb& db) {
  const std::string oldest =
      TimeText(std::time(nullptr) - std::chrono::seconds(Receipt::kLifetime).count());
  rocksdb::WriteBatch batch;
  WEFT_RETURN_IF_ERROR(db.instance()->Scan(keys::kReceipts, "", [&](auto key, auto value) {
    if (value < oldest) batch.Delete(KeyOf(key));
    return true;
  }));
  return batch.Count() == 0 ? absl::OkStatus() : db.Commit(batch);
}

}  // namespace weft
