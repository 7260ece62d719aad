// Receipts in the embedded store.
#pragma once

#include <optional>
#include <string>

#include "server/store/rocks/db.h"
#include "server/store/store.h"

namespace weft {

// Does nothing if the receipt has no key.
void AddReceipt(const Receipt& receipt, rocksdb::WriteBatch& batch);

absl::StatusOr<std::optional<std::string>> ReadReceipt(const RocksDb& db, const std::string& key);

absl::Status ForgetOldReceipts(RocksDb& db);

}  // namespace weft
