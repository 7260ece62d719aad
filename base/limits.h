// The limits that both ends of a connection enforce. docs/api.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft {

inline constexpr std::size_t kMaxImageBytes = std::size_t{256} << 20;
inline constexpr std::int64_t kMaxImagePixels = std::int64_t{1} << 27;
// A message has room for two images of the largest size, because Compare takes two.
inline constexpr int kMaxMessageBytes = (2 * kMaxImageBytes) + (16 << 20);

inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";

}  // namespace weft
