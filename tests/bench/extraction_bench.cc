// Extraction beside a C++ OpenCV pipeline that makes the oracle's filter calls.
//
// The peer stops after its last filter. It takes no logarithm and fits no model, and it reuses its
// buffers, so each ratio understates the gap to a whole pipeline.

#include <array>
#include <cmath>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/signature/family.h"
#include "core/tensor/filter.h"
#include "tests/bench/peer.h"
#include "tools/patterns.h"

namespace weft::bench {
namespace {

class OpenCvPipeline {
 public:
  void Load(const cv::Mat& picture) {
    picture.convertTo(colour_, CV_32F);
    cv::cvtColor(colour_, grey_, cv::COLOR_BGR2GRAY);
  }

  // Smooths the tensor's three products, or all six.
  void Scale(double sigma_g, double sigma_t, int products) {
    const Grid grid = Grid::Centred(1, 1);
    const auto bell = Taps::Bell(sigma_g, grid).weights,
               slope = Taps::Slope(sigma_g, grid, 1).weights;
    const auto window = Taps::Bell(sigma_t, grid).weights;
    cv::sepFilter2D(grey_, gx_, CV_32F, slope, bell);
    cv::sepFilter2D(grey_, gy_, CV_32F, bell, slope);
    for (cv::Mat1f& field : fields_) field.create(grey_.size());
    const std::size_t count = grey_.total();
    const float *x = gx_[0], *y = gy_[0];
    float *power = fields_[0][0], *re = fields_[1][0], *im = fields_[2][0];
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      power[i] = (x[i] * x[i]) + (y[i] * y[i]);
      re[i] = (x[i] * x[i]) - (y[i] * y[i]);
      im[i] = 2 * x[i] * y[i];
    }
    if (products > 3) {
      float *re4 = fields_[3][0], *im4 = fields_[4][0];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const float inverse = 1 / (power[i] + 0.01F);
        re4[i] = ((re[i] * re[i]) - (im[i] * im[i])) * inverse;
        im4[i] = 2 * re[i] * im[i] * inverse;
      }
      cv::sqrt(fields_[0], fields_[5]);
    }
    for (int i = 0; i < products; ++i)
      cv::sepFilter2D(fields_[i], smoothed_, CV_32F, window, window);
  }

 private:
  cv::Mat colour_;
  cv::Mat1f grey_, gx_, gy_, smoothed_;
  std::array<cv::Mat1f, 6> fields_;
};

void Extraction(benchmark::State& state, const Recipe& recipe) {
  const int side = static_cast<int>(state.range(0));
  const Raster raster{.pixels = DrawPattern("marble", {side, side}, 1)};
  const SignatureFamily family = SignatureFamily::Create(recipe).value();
  OpenCvPipeline peer;
  Beside(
      state, [&] { benchmark::DoNotOptimize(family.Extract(raster).value()); },
      [&] {
        peer.Load(raster.pixels);
        if (recipe.preset != "multiscale") return peer.Scale(1.6, 5.1, 3);
        for (const double sigma : {0.7, 1.4, 2.8, 5.6}) peer.Scale(sigma, (1.5 * sigma) + 0.5, 6);
      });
}

// On a real aerial image, beside the oracle itself, and beside decoding, which no ingest can beat.
void ExtractionBesideOracle(benchmark::State& state) {
  const test::Path file = test::FilesUnder(test::SharedPath("data/uc-merced")).at(500);
  const std::string bytes = test::ReadBytes(file);
  const SignatureFamily family = SignatureFamily::Create({}).value();
  const auto oracle = PythonPeer({"oracle", test::SharedPath("reference"), file});
  const OneThread alone;
  std::vector<double> ours, decoding, theirs;
  while (state.KeepRunning()) {
    for (int i = 0; i < 50; ++i) {
      Raster raster;
      decoding.push_back(Milliseconds([&] {
        raster.pixels = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())),
                                     cv::IMREAD_COLOR);
      }));
      ours.push_back(
          Milliseconds([&] { benchmark::DoNotOptimize(family.Extract(raster).value()); }));
    }
    theirs.push_back(oracle());
  }
  state.counters["ours_ms"] = Median(ours);
  state.counters["oracle_ms"] = Median(theirs);
  state.counters["speedup"] = Median(theirs) / Median(ours);
  state.counters["times_imdecode"] = Median(ours) / Median(decoding);
}

BENCHMARK(ExtractionBesideOracle)->Iterations(7);
BENCHMARK_CAPTURE(Extraction, multiscale, Recipe{"multiscale"})->Arg(256)->Arg(1024);
BENCHMARK_CAPTURE(Extraction, le_gaussian, Recipe{"le-gaussian"})->Arg(256)->Arg(1024);
BENCHMARK_CAPTURE(Extraction, le_gaussian_stride_1, Recipe{"le-gaussian", {{"stride", "1"}}})
    ->Arg(256)
    ->Arg(1024);

}  // namespace
}  // namespace weft::bench
