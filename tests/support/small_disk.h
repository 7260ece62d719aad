// A file system that is small enough to be really filled.
#pragma once

#include <sched.h>
#include <sys/mount.h>

#include <fstream>
#include <string>

#include "tests/support/fixtures.h"

namespace weft::test {

// Only this process and its children see it, so nothing is left mounted if the test dies.
class SmallDisk {
 public:
  explicit SmallDisk(int megabytes)
      : mounted_(unshare(CLONE_NEWNS) == 0 &&
                 mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                 mount("weft-test", folder_.path().c_str(), "tmpfs", 0,
                       fmt::format("size={}m", megabytes).c_str()) == 0) {}
  ~SmallDisk() {
    if (mounted_) umount2(folder_.path().c_str(), MNT_DETACH);
  }

  // Mounting takes root.
  bool mounted() const { return mounted_; }
  const Path& path() const { return folder_.path(); }

  // Takes every byte that is free, as another program might.
  void Fill() const {
    std::ofstream file(folder_ / "filler", std::ios::app);
    for (const std::string page(4096, 'x'); mounted_ && (file << page).flush();) {
    }
  }
  void Empty() const { std::filesystem::remove(folder_ / "filler"); }

 private:
  TempDir folder_;
  bool mounted_;
};

}  // namespace weft::test
