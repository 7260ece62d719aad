// Runs the tutorial's commands as they are written.

#include <opencv2/core.hpp>

#include "tests/support/process.h"
#include "tests/support/tiff.h"
#include "tools/patterns.h"

namespace weft::test {
namespace {

using nlohmann::json;

// In the scene's own system, with pixels of a metre.
json Square(double x, double y, const std::string& label) {
  json ring = json::array();
  for (const auto& [right, down] : {std::pair(0, 0), {100, 0}, {100, 100}, {0, 100}, {0, 0}})
    ring.push_back({kEasting + x + right, kNorthing - y - down});
  return {{"type", "Feature"},
          {"properties", {{"label", label}}},
          {"geometry", {{"type", "Polygon"}, {"coordinates", json::array({ring})}}}};
}

TEST(Tutorial, EveryCommandSucceeds) {
  const TempDir folder;
  cv::Mat scene;
  cv::hconcat(Pattern("marble", 256), Pattern("gravel", 256), scene);
  folder.Write("scene.tif", Tiff(scene, {.pixel_size = 1}));
  const json features{Square(0, 0, "other"), Square(120, 120, "other"), Square(270, 0, "forest"),
                      Square(400, 120, "forest")};
  folder.Write("samples.geojson", json{{"features", features}}.dump());
  for (const std::string_view name : PatternNames()) {
    for (int i = 0; i < 5; ++i)
      folder.Write(fmt::format("{}/{}{}.png", i == 0 ? "new" : "unsorted", name, i),
                   Pattern(name, 96, i));
  }
  folder.Write("sample.jpg", Pattern("wood", 160));

  const TestServer server;
  const Outcome outcome = RunProgram(
      {"env", "--chdir", folder.path(), "WEFT_SERVER=" + server.address(), "bash", "-euc",
       R"sh(PATH=$1:$PATH; eval "$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$2")")sh", "tutorial",
       ProgramPath("."), SourcePath("docs/tutorial.md")});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  for (const char* made : {"forest.geojson", "tiles.tif", "pixels.tif", "report.html", "bent.png"})
    EXPECT_TRUE(std::filesystem::exists(folder / made)) << made;
}

}  // namespace
}  // namespace weft::test
