// The compactions that give disk space back.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "server/store/rocks/instance.h"

namespace weft {

// Lets the usual compactions rewrite old picture files, but only while those hold much garbage.
void CollectGarbageIfWorthwhile(rocksdb::DB& db);

// Passes the keys that start with `prefix` through the compaction filter. Returns whether it could.
bool CompactPrefix(rocksdb::DB& db, const std::string& prefix, const std::stop_token& stop);

// Rewrites the picture files without their garbage now, as few at a time as `free_space` has room
// for. It is for a full disk, on which the user has just removed something.
void CollectAllGarbage(rocksdb::DB& db, const std::function<std::uint64_t()>& free_space,
                       const std::stop_token& stop);

// Deletes what failed flushes and failed starts have left, as RocksDB itself does only after a
// start has succeeded. No writable instance may be open.
void RemoveUnusedTables(const rocksdb::Options& options, const std::filesystem::path& folder,
                        const StandIns& stand_ins);

}  // namespace weft
