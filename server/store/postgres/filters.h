// Filters as SQL that postgres_fdw sends on to the shards.
#pragma once

#include <string>
#include <vector>

#include "core/search/item.h"
#include "server/store/postgres/session.h"

namespace weft::postgres {

// What filters test of some items, as text for the columns of the same names.
struct FilterColumns {
  void Add(const Item& item);

  std::vector<std::string> tags;     // A hash of each key with its value.
  std::vector<std::string> numbers;  // The values that are numbers, by a hash of their key.
  std::vector<std::string> bounds;   // Of the footprint. Empty if there is none.
};

// Adds its values to `parameters`. It holds for every item that `filter` accepts, and now and then
// for one more, so test each item too.
std::string ConditionOf(const Filter& filter, std::vector<Parameter>& parameters);

}  // namespace weft::postgres
