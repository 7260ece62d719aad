#include "tests/support/fixtures.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include <absl/strings/str_split.h>
#include <sstream>

#include "core/image/encode.h"
#include "tools/patterns.h"

namespace weft::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(const std::string& name, std::string_view bytes) const {
  const Path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string TempDir::Write(const std::string& name, const cv::Mat& picture) const {
  return Write(name, Encoded(picture, Path(name).extension()));
}

std::string ReadBytes(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<Path> FilesUnder(const Path& folder) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

cv::Mat Pattern(std::string_view name, int side, std::uint64_t seed) {
  return DrawPattern(name, {side, side}, seed);
}

std::string Encoded(const cv::Mat& picture, const std::string& extension) {
  return Encode(picture, extension);
}

Path SourcePath(const std::string& relative) { return Path(WEFT_SOURCE_DIR) / relative; }
Path ProgramPath(const std::string& name) { return Path(WEFT_BIN_DIR) / name; }
Path SharedPath(const std::string& relative) {
  return SourcePath("../shared/" + relative).lexically_normal();
}

int Rounds(const char* variable, int usual) {
  const char* given = std::getenv(variable);
  return given == nullptr ? usual : std::stoi(given);
}

static bool Required(bool present, const std::string& what) {
  if (!present && std::getenv("WEFT_NEVER_SKIP") != nullptr) ADD_FAILURE() << what << " is missing";
  return present;
}

bool HasSharedData() { return Required(std::filesystem::exists(SharedPath("data")), "../shared"); }

bool HasTool(const std::string& name) {
  const std::vector<std::string> folders = absl::StrSplit(std::getenv("PATH"), ':');
  return Required(
      std::ranges::any_of(
          folders, [&](const Path& folder) { return std::filesystem::exists(folder / name); }),
      name);
}

}  // namespace weft::test
