// Wavelet signatures beside PyWavelets and SciPy, and segmentation beside the oracle's extraction.

#include <opencv2/imgcodecs.hpp>

#include "core/signature/family.h"
#include "tests/bench/peer.h"
#include "tests/support/process.h"
#include "tools/patterns.h"

namespace weft::bench {
namespace {

void WaveletExtraction(benchmark::State& state, const std::string& preset) {
  constexpr int kRepeats = 20;
  const Raster raster{.pixels = DrawPattern("marble", {256, 256}, 1)};
  const auto family = test::Must(SignatureFamily::Create({preset}));
  const test::TempDir folder;
  const auto ours = [&] {
    for (int i = 0; i < kRepeats; ++i) test::Must(family.Extract(raster));
  };
  BesideSelfTimed(state, ours,
                  PythonPeer({"wavelet", folder.Write("a.png", raster.pixels), preset,
                              std::to_string(kRepeats)}));
}

BENCHMARK_CAPTURE(WaveletExtraction, gg_20_times, "wavelet-gg")->Iterations(3);
BENCHMARK_CAPTURE(WaveletExtraction, copula_20_times, "copula-gg")->Iterations(3);

// Ours is the whole command, with its learning from five examples, and the server has one core.
void Segmentation(benchmark::State& state) {
  if (!test::HasSharedData()) return state.SkipWithError("the folder ../shared is not there");
  const test::TempDir folder;
  test::RunProgram({test::Python(), "-B", test::SharedPath("reference/mosaics.py"),
                    test::SharedPath("data/vistex"), folder.path()});
  const int copies = static_cast<int>(state.range(0)) / 256;
  const std::string image = folder.Write(
      "image.png", cv::Mat(cv::repeat(cv::imread(folder / "00/mosaic.png"), copies, copies)));
  const test::TestServer server;
  test::RunProgram({"taskset", "--all-tasks", "--pid", "1", std::to_string(server.pid())});
  BesideSelfTimed(
      state,
      [&] {
        server.Json(
            {"segment", image, "--examples", folder / "00/train", "-o", folder / "out.png"});
      },
      PythonPeer({"oracle", test::SharedPath("reference"), image}));
}

BENCHMARK(Segmentation)->Arg(256)->Arg(2048)->Iterations(3);

}  // namespace
}  // namespace weft::bench
