// Files, pictures and matchers that many tests use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <opencv2/core/mat.hpp>

#include "base/status.h"

namespace weft::test {

using Path = std::filesystem::path;

class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const Path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

  // Both make the folders that lead to the file, and return its path.
  std::string Write(const std::string& name, std::string_view bytes) const;
  std::string Write(const std::string& name, const cv::Mat& picture) const;

 private:
  Path path_;
};

std::string ReadBytes(const Path& path);
// The files under `folder`, sorted.
std::vector<Path> FilesUnder(const Path& folder);

cv::Mat Pattern(std::string_view name, int side = 96, std::uint64_t seed = 0);
std::string Encoded(const cv::Mat& picture, const std::string& extension = ".png");

Path SourcePath(const std::string& relative);
Path ProgramPath(const std::string& name);
// The interpreter that has the tests' packages. scripts/install-python makes it.
inline std::string Python() { return SourcePath(".venv/bin/python"); }
// The public data sets and the oracle live beside the checkout, and not in it.
Path SharedPath(const std::string& relative);
// Each fails the test if it is false and WEFT_NEVER_SKIP is set.
bool HasSharedData();
bool HasTool(const std::string& name);

// The number in an environment variable that makes a run longer, or else `usual`.
int Rounds(const char* variable, int usual);

// Prints a measurement, which scripts/figures puts on its page.
inline void Figure(std::string_view name, double value) {
  fmt::print("figure: {} = {}\n", name, value);
}

inline constexpr bool kSanitized = WEFT_SANITIZED;

#define WEFT_SKIP_WITHOUT_TOOL(name) \
  if (!::weft::test::HasTool(name))  \
  GTEST_SKIP() << (name) << " is not on the PATH; scripts/install-tools installs it"

#define WEFT_SKIP_WITHOUT_SHARED_DATA() \
  if (!::weft::test::HasSharedData()) GTEST_SKIP() << "the folder ../shared is not there"

// The value of a call that must succeed.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// NOLINTNEXTLINE: the macro's own names.
MATCHER_P2(Fails, code, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && MessageOf(status).contains(words);
}

inline auto IsInvalid(const std::string& words) {
  return Fails(absl::StatusCode::kInvalidArgument, words);
}

}  // namespace weft::test
