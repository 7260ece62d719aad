// Names an uploaded file by its contents. The client and the server must agree on this.
#pragma once

#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include <fmt/core.h>
#include <xxhash.h>

namespace weft {

// Computes the 128-bit XXH3 hash of a file, in hexadecimal as `xxhsum -H2` prints it. It tells
// files apart and catches damage at the speed of memory, which a cryptographic hash of a whole
// scene would not. It is not thread-safe.
class UploadId {
 public:
  UploadId() { XXH3_128bits_reset(state_.get()); }

  void Add(std::string_view bytes) {
    XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
  }

  std::string Finish() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }

  // Hashes what remains in `stream`, and returns the number of bytes read.
  std::uint64_t AddAll(std::istream& stream) {
    std::string buffer(std::size_t{256} << 10, '\0');
    std::uint64_t total = 0;
    while (const std::size_t count = stream.read(buffer.data(), std::ssize(buffer)).gcount()) {
      Add({buffer.data(), count});
      total += count;
    }
    return total;
  }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
};

}  // namespace weft
