// Rescues the writes that come after damage in a write-ahead log.
#pragma once

#include <string>
#include <vector>

#include "server/store/rocks/inspection.h"

namespace weft {

// Notes a collection's record in the log beside a batch of its items. RocksDB does not apply the
// note. With it, a salvage can keep the items even if the write that made the collection is lost.
void NoteCollection(std::string_view name, std::string_view record, rocksdb::WriteBatch& batch);

// Adds to the inspection's stand-ins every write and every item that is intact after the first
// damage in `logs`. Returns an account of what is lost, as lines for the operator. No file changes.
absl::StatusOr<std::vector<std::string>> Salvage(const std::vector<LogFile>& logs,
                                                 Inspection& inspection);

}  // namespace weft
