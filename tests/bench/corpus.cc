#include "tests/bench/corpus.h"

#include <array>
#include <fstream>

#include <oneapi/tbb/parallel_for.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/random.h"
#include "tests/support/fixtures.h"

namespace weft::bench {
namespace {

// The items' files, and the queries'.
const std::array<std::vector<cv::Mat>, 2>& Sources() {
  static const auto kSources = [] {
    std::array<std::vector<cv::Mat>, 2> sources;
    int count = 0;
    for (const char* set : {"uc-merced", "vistex", "kth-tips", "outex-sample"}) {
      for (const test::Path& file : test::FilesUnder(test::SharedPath("data") / set))
        sources[++count % 20 == 0 ? 1 : 0].push_back(cv::imread(file, cv::IMREAD_ANYCOLOR));
    }
    return sources;
  }();
  return kSources;
}

}  // namespace

cv::Mat Corpus::Picture(int i) {
  Random random(8, i);
  const std::vector<cv::Mat>& sources = Sources()[i < 0 ? 1 : 0];
  const cv::Mat& source = sources[random.Below(static_cast<int>(sources.size()))];
  const int side = 100 + random.Below(29);
  const cv::Point2d centre(source.cols * (0.25 + (random.Uniform() / 2)),
                           source.rows * (0.25 + (random.Uniform() / 2)));
  const double angle = 360 * random.Uniform(), scale = std::exp2(random.Uniform() - 0.4);
  cv::Mat1d map = cv::getRotationMatrix2D(centre, angle, scale);
  map(0, 2) += (side / 2.0) - centre.x;
  map(1, 2) += (side / 2.0) - centre.y;
  cv::Mat picture;
  cv::warpAffine(source, picture, map, {side, side}, cv::INTER_LINEAR, cv::BORDER_REFLECT_101);
  return picture;
}

Corpus::Corpus(const std::string& preset, int size)
    : family_(SignatureFamily::Create({.preset = preset}).value()),
      size_(size),
      parameters_((size + kQueries) * family_.space().parameter_count()) {
  const test::Path cache =
      test::ProgramPath(fmt::format("../corpus-{}-{}", preset, family_.recipe().version));
  const auto bytes = static_cast<std::streamsize>(parameters_.size() * sizeof(float));
  if (std::ifstream(cache).read(reinterpret_cast<char*>(parameters_.data()), bytes)) return;
  cv::setNumThreads(0);
  tbb::parallel_for(-kQueries, size, [&](int i) {
    const Signature row = family_.Extract({.pixels = Picture(i)}).value();
    std::ranges::copy(family_.space().ParametersOf(row.data()),
                      &parameters_[Parameters(i).data() - parameters_.data()]);
  });
  std::ofstream(cache).write(reinterpret_cast<const char*>(parameters_.data()), bytes);
}

std::span<const float> Corpus::Parameters(int i) const {
  const std::size_t count = family_.space().parameter_count();
  return std::span(parameters_).subspan((i + kQueries) * count, count);
}

std::vector<Signature> Corpus::Queries() const {
  std::vector<Signature> queries(kQueries);
  for (int q = 0; q < kQueries; ++q) queries[q] = Row(-1 - q);
  return queries;
}

}  // namespace weft::bench
