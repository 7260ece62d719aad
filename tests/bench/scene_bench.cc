// A 20,000 x 20,000 GeoTIFF ingested as tiles, beside UC Merced's small files.

#include <unistd.h>

#include <opencv2/imgcodecs.hpp>

#include "tests/bench/peer.h"
#include "tests/support/process.h"
#include "tests/support/tiff.h"

namespace weft::bench {
namespace {

constexpr int kSide = 20000, kTile = 256;

// Both sides hold the same pictures, with the same compression.
void SceneIngest(benchmark::State& state, const std::string& compression) {
  if (!test::HasSharedData()) return state.SkipWithError("the folder ../shared is not there");
  const test::TempDir folder;
  const std::vector<test::Path> files = test::FilesUnder(test::SharedPath("data/uc-merced"));
  std::vector<std::string> options{"COMPRESS=" + compression, "TILED=YES"};
  cv::Mat3b scene(kSide + kTile, kSide + kTile, cv::Vec3b());
  double small_pixels = 0;
  for (int i = 0, across = scene.cols / kTile; i < across * across; ++i) {
    const cv::Mat picture = cv::imread(files[i % files.size()]);
    picture.copyTo(scene({{i % across * kTile, i / across * kTile}, picture.size()}));
    if (i >= std::ssize(files)) continue;
    folder.Write(fmt::format("small/{}.tif", i), test::Tiff(picture, {options}));
    small_pixels += static_cast<double>(picture.total());
  }
  folder.Write("scene.tif",
               test::Tiff(scene({0, 0, kSide, kSide}), {.options = options, .pixel_size = 0.3}));
  scene.release();
  sync();

  std::vector<double> scene_rates, small_rates, peaks;
  while (state.KeepRunning()) {
    const test::TestServer server;
    scene_rates.push_back(1e-3 * kSide * kSide / Milliseconds([&] {
                            server.Weft({"ingest", "a", folder / "scene.tif", "--tile", "256"});
                          }));
    peaks.push_back(server.Megabytes("VmHWM"));
    small_rates.push_back(1e-3 * small_pixels /
                          Milliseconds([&] { server.Weft({"ingest", "b", folder / "small"}); }));
    state.counters["tiles"] = server.Json({"describe", "a"}).at(0)["items"].get<double>();
    state.counters["files"] = server.Json({"describe", "b"}).at(0)["items"].get<double>();
  }
  state.counters["scene_megapixels_per_s"] = Median(scene_rates);
  state.counters["small_megapixels_per_s"] = Median(small_rates);
  state.counters["rate_ratio"] = Median(scene_rates) / Median(small_rates);
  state.counters["server_peak_mb"] = std::ranges::max(peaks);
}

BENCHMARK_CAPTURE(SceneIngest, uncompressed, "NONE")->Iterations(3);
BENCHMARK_CAPTURE(SceneIngest, deflate, "DEFLATE")->Iterations(3);
BENCHMARK_CAPTURE(SceneIngest, jpeg, "JPEG")->Iterations(3);

}  // namespace
}  // namespace weft::bench
