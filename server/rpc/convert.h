// Between the API's messages and the server's own types.
#pragma once

#include <algorithm>
#include <limits>

#include "proto/errors.h"
#include "server/collection/collection.h"
#include "server/collection/image_input.h"
#include "weft/v1/types.pb.h"

namespace weft::rpc {

// A number too large for an int stays too large for any limit.
inline int ClampedInt(std::uint32_t value) {
  return static_cast<int>(std::min<std::uint32_t>(value, std::numeric_limits<int>::max()));
}

Recipe FromProto(const v1::Recipe& recipe);
absl::StatusOr<Filter> FromProto(const v1::Filter& filter);
Region FromProto(const v1::Region& region);
ImageInput FromProto(v1::Image image);
// Refuses a signature that `family` did not make.
absl::StatusOr<Signature> FromProto(const v1::Signature& signature, const SignatureFamily& family);
// The signature that a query stands for in a collection.
absl::StatusOr<Signature> FromProto(const v1::Query& query, const Collection& collection);

// The image that an item was made from, from its attachments.
absl::StatusOr<v1::Image> OriginalOf(const std::string& encoded_region, std::string file);
absl::StatusOr<std::string> FromPageToken(const std::string& token);

// These two leave out the item count, which Describe adds.
v1::Collection ToProto(const CollectionInfo& info, const SignatureFamily& family);
v1::Collection ToProto(const Collection& collection);
// Damage that keeps the items from being counted is given as the collection's problem.
absl::Status Describe(Collection& collection, v1::Collection& out);
v1::Recipe ToProto(const Recipe& recipe);
v1::Measure ToProto(Measure measure);
v1::Item ToProto(const ItemRecord& record);
v1::Hit ToProto(const Item& item, double divergence);

v1::Signature ToProto(std::span<const float> parameters, const Recipe& recipe);

}  // namespace weft::rpc
