// Making the schema, and migrating it.
#pragma once

#include <string>

#include <vector>

#include "server/store/postgres/session.h"

namespace weft::postgres {

// `shards` are URLs as the coordinator at `url` reaches them. With none, it is its own only shard.
// Doing it again with the same shards changes only the users and passwords that they are reached
// by.
absl::Status SetUp(const std::string& url, std::vector<std::string> shards);

// Brings the schema up to this build's format, within the session's transaction. Fails if the
// database was not set up, or has a newer format.
absl::Status Migrate(Session& session);

}  // namespace weft::postgres
