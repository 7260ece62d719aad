// Commands that make one call for each of many things.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/cli/command.h"

namespace weft::cli {

// Runs `work` for each index on a few threads, and the function that it returns in order of index.
// That function returns whether to go on.
void InParallelThenInOrder(std::size_t count,
                           const std::function<std::function<bool()>(std::size_t)>& work);

// Makes `change` to each of `ids`, and shows them to `done` in order. Stops at a failure.
absl::Status UpdateEach(const Context& context, const v1::UpdateItemRequest& change,
                        const std::vector<std::string>& ids,
                        const std::function<void(const v1::Item&)>& done);

}  // namespace weft::cli
