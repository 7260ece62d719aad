// Reading and changing stored items.
#pragma once

#include <functional>
#include <string_view>

#include "server/collection/collection.h"

namespace weft {

// Each gives NOT_FOUND if there is no such item.
absl::StatusOr<ItemRecord> GetItem(const Collection& collection, std::string_view id);
// FAILED_PRECONDITION if the file was not kept.
absl::StatusOr<std::string> GetOriginal(const Collection& collection, std::string_view id);
// Runs `edit` again if another call changes the item meanwhile, so no change is lost.
absl::StatusOr<ItemRecord> UpdateItem(Collection& collection, std::string_view id,
                                      const std::function<void(Item&)>& edit);
absl::Status DeleteItem(Collection& collection, std::string_view id, const Receipt& receipt = {});

// Repeats `attempt` while it loses races with other writers. Each loss is another writer's success.
template <typename Attempt>
auto RetryOnConflict(Attempt attempt) {
  constexpr int kAttempts = 100;
  for (int left = kAttempts - 1;; --left) {
    auto result = attempt();
    if (left == 0 || !absl::IsAborted(result.status())) return result;
  }
}

}  // namespace weft
