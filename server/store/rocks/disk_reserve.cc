#include "server/store/rocks/disk_reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace weft {
namespace {

namespace fs = std::filesystem;

// Room to replay two of RocksDB's 64 MiB logs, and as much again for a compaction. A disk of under
// 2 GiB gives an eighth of itself instead, and the store's logs are made smaller to match.
std::uint64_t SizeFor(const fs::path& folder) {
  constexpr std::uint64_t kLeast = 1 << 20, kMost = 256 << 20;
  std::error_code ignored;
  const std::uint64_t capacity = fs::space(folder, ignored).capacity;
  return capacity == 0 ? kMost : std::clamp(capacity / 8, kLeast, kMost);
}

// A loan frees only as many of these files as it needs. So if another program takes what is lent,
// or the server is killed meanwhile, there is still some left for the next time.
constexpr int kFiles = 16;

std::uint64_t BytesHeldBy(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
}

void Allocate(const fs::path& path, off_t size) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  // The file keeps a length of 0 where it can, so that a copy of the folder does not grow by it.
  if (fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno == EOPNOTSUPP &&
      lseek(file, 0, SEEK_END) < size)
    posix_fallocate(file, 0, size);
  close(file);
}

}  // namespace

DiskReserve::DiskReserve(const fs::path& folder) : folder_(folder), size_(SizeFor(folder)) {}

fs::path DiskReserve::File(int number) const {
  return folder_ / ("reserve-" + std::to_string(number));
}

std::uint64_t DiskReserve::Available() const {
  std::error_code ignored;
  return fs::space(folder_, ignored).available;
}

std::uint64_t DiskReserve::held() const {
  std::uint64_t bytes = 0;
  for (int number = 0; number < kFiles; ++number) bytes += BytesHeldBy(File(number));
  return bytes;
}

bool DiskReserve::Refill() {
  const MutexLock lock(mutex_);
  if (loans_ > 0) return false;
  const std::uint64_t share = size_ / kFiles;
  for (int number = 0; number < kFiles; ++number) {
    const std::uint64_t had = BytesHeldBy(File(number));
    const std::uint64_t more = had < share ? std::min(share - had, Available()) : 0;
    if (more > 0) Allocate(File(number), static_cast<off_t>(had + more));
  }
  return true;
}

DiskReserve::Loan DiskReserve::Borrow(std::uint64_t bytes) {
  // File systems refuse writes a little before the last block, and need room for their own records.
  constexpr std::uint64_t kMargin = 256 << 10;
  {
    const MutexLock lock(mutex_);
    if (loans_ == 0 && Available() >= bytes + size_) return nullptr;
    ++loans_;
    std::error_code ignored;
    for (int number = kFiles - 1; number >= 0 && Available() < bytes + kMargin; --number)
      fs::resize_file(File(number), 0, ignored);
  }
  return {this, [this](const void*) {
            {
              const MutexLock lock(mutex_);
              --loans_;
            }
            Refill();
          }};
}

}  // namespace weft
