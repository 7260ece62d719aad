// Making the schema, and checking for it.
#pragma once

#include <string>

#include <vector>

#include "server/store/postgres/session.h"

namespace weft::postgres {

// `shards` are URLs as the coordinator at `url` reaches them. With none, it is its own only shard.
// Doing it again with the same shards changes nothing.
absl::Status SetUp(const std::string& url, std::vector<std::string> shards);

// Fails unless the database was set up, in the format that this Weft has.
absl::Status CheckFormat(Session& session);

}  // namespace weft::postgres
