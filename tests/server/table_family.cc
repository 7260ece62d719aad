#include "tests/server/table_family.h"

#include <fstream>
#include <string>
#include <utility>

#include <opencv2/core.hpp>

#include "core/signature/surrogate.h"

namespace weft::test {
namespace {

constexpr int kSide = 32, kDimensions = kSide * kSide;

// Gaussians of one fixed covariance, whose Jeffrey divergence is the squared distance of their
// means.
class VectorSpace : public ModelSpace {
 public:
  std::size_t parameter_count() const override { return kDimensions; }
  std::size_t row_size() const override { return kDimensions; }
  absl::Status Derive(float* /*row*/) const override {
    ++table_family_counts.rows_derived;
    return absl::OkStatus();
  }
  double Divergence(const float* a, const float* b) const override {
    ++table_family_counts.divergences;
    return cv::norm(cv::_InputArray(a, kDimensions), cv::_InputArray(b, kDimensions),
                    cv::NORM_L2SQR);
  }
  bool has_surrogates() const override { return true; }
  bool surrogates_are_exact() const override { return true; }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override {
    surrogate.coordinates.insert(surrogate.coordinates.end(), row, row + kDimensions);
  }
};

class TableExtractor : public Extractor {
 public:
  explicit TableExtractor(std::string path) : path_(std::move(path)) {}

  absl::Status Load() override {
    if (!(std::ifstream(path_) >> scale_)) return NotFound("the table {} is missing", path_);
    ++table_family_counts.loads;
    return absl::OkStatus();
  }

  const ModelSpace& space() const override { return space_; }
  MinimumSize minimum_size() const override { return {.side = kSide}; }

  // The features are the sorted samples of the image's corner.
  absl::StatusOr<std::vector<float>> Fit(const Raster& raster) const override {
    cv::Mat corner;
    cv::extractChannel(raster.pixels({0, 0, kSide, kSide}), corner, 0);
    if (cv::countNonZero(corner) == 0) return InvalidArgument("the table has no entry for black");
    corner.reshape(1, 1).convertTo(corner, CV_32F, scale_ / 255 / kSide);
    cv::sort(corner, corner, cv::SORT_EVERY_ROW);
    return std::vector<float>(corner);
  }

 private:
  std::string path_;
  double scale_ = 0;
  VectorSpace space_;
};

}  // namespace

std::unique_ptr<Extractor> MakeTableFamily(Settings& settings) {
  return std::make_unique<TableExtractor>(settings.Text("table", "table.txt"));
}

}  // namespace weft::test
