// Disk space that is held back, so that data can still be removed when the disk is full.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "base/mutex.h"

namespace weft {

// The space is held by files, so other programs cannot take it either. Thread-safe.
class DiskReserve {
 public:
  // The space is free for use while any of these lives. None may outlive the reserve.
  using Loan = std::shared_ptr<const void>;

  // Takes no space until Refill is called.
  explicit DiskReserve(const std::filesystem::path& folder);

  // What it holds when it is whole.
  std::uint64_t size() const { return size_; }
  // What it holds now.
  std::uint64_t held() const;

  // Takes as much of what it lacks as the disk has, unless it is on loan. Returns false if it is.
  bool Refill();
  // Gives up as much as it takes for `bytes` to be free, or all that it has.
  Loan Borrow(std::uint64_t bytes);

 private:
  std::filesystem::path File(int number) const;
  std::uint64_t Available() const;

  const std::filesystem::path folder_;
  const std::uint64_t size_;
  Mutex mutex_;
  int loans_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace weft
