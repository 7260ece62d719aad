#include "server/store/store.h"

#include <absl/random/random.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace weft {

// No name has a NUL.
std::string RestoreJob::AnswerOf(const std::vector<std::string>& names) {
  return absl::StrJoin(names, std::string(1, '\0'));
}

std::vector<std::string> RestoreJob::NamesIn(const std::string& answer) {
  return absl::StrSplit(answer, '\0', absl::SkipEmpty());
}

ItemVersion NewVersion() {
  thread_local absl::InsecureBitGen random;
  return absl::Uniform<ItemVersion>(random) | 1;
}

}  // namespace weft
