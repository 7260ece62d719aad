// weft-samples FOLDER: writes generated textures to try Weft on, one folder a class.

#include <cstdio>
#include <exception>
#include <filesystem>

#include <fmt/core.h>
#include <opencv2/imgcodecs.hpp>

#include "tools/patterns.h"

int main(int argc, char** argv) try {
  if (argc != 2 || argv[1][0] == '-') {
    std::fputs("usage: weft-samples FOLDER\n", stderr);
    return 2;
  }
  constexpr int kImagesPerClass = 12;
  int seed = 0;
  for (const std::string_view name : weft::PatternNames()) {
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / name;
    std::filesystem::create_directories(folder);
    for (int i = 0; i < kImagesPerClass; ++i) {
      const std::filesystem::path path = folder / fmt::format("{:02}.png", i);
      if (!cv::imwrite(path, weft::DrawPattern(name, {192, 192}, seed++))) {
        fmt::print(stderr, "weft-samples: cannot write {}\n", path.string());
        return 1;
      }
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "weft-samples: %s\n", error.what());
  return 1;
}
