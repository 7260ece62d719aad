// Keeps the coordinator and the shards in agreement, above all after one was restored from a dump.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/store/postgres/session.h"
#include "server/trouble.h"

namespace weft::postgres {

// Frees dropped tables and old receipts, replaces lost sketches, and looks for unknown collections.
class Reconciler {
 public:
  // `pool` must outlive this.
  explicit Reconciler(Pool& pool) : pool_(pool) {}

  // Call it again and again, from one thread.
  void RunIfDue();

  // Names the collections that are on the shards and that the coordinator does not know.
  std::optional<Trouble> trouble() const;

 private:
  absl::Status Run();

  Pool& pool_;
  std::chrono::steady_clock::time_point due_;
  mutable Mutex mutex_;
  std::vector<std::string> unknown_ ABSL_GUARDED_BY(mutex_);
};

// Makes each unknown collection the coordinator's again, and returns their names. A name that is
// taken gets a suffix. Tables of format 1 do not say how their signatures were made, so those take
// the recipe of the collection named `like`, and are left as they are if that is empty.
absl::StatusOr<std::vector<std::string>> AdoptUnknown(Pool& pool, const std::string& like);

}  // namespace weft::postgres
