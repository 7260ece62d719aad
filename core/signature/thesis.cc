#include "core/signature/thesis.h"

#include <array>
#include <cmath>
#include <numbers>

#include "core/signature/gaussian_space.h"
#include "core/tensor/tensor_field.h"

namespace weft {
namespace {

class LeGaussian : public Extractor {
 public:
  explicit LeGaussian(const TensorOptions& options) : options_(options) {}

  const ModelSpace& space() const override { return space_; }
  MinimumSize minimum_size() const override {
    return {.side = (2 * BorderReach(options_.sigma_g, options_.sigma_t)) + 22,
            .way_out = "lower sigma_t or use multiscale"};
  }

  std::vector<float> Fit(const Raster& raster) const override {
    TensorOptions options = options_;
    options.margin = raster.masked() ? 0 : BorderReach(options.sigma_g, options.sigma_t);
    const TensorField field = ComputeTensorField(ToGrey(raster), options);
    MomentAccumulator accumulator(3);
    for (int y = 0; y < field.height(); ++y) {
      accumulator.Add(std::array{field.t[y], field.re[y], field.im[y]}, field.width(),
                      field.WeightRow(y));
    }
    const Moments moments = accumulator.Finish();
    const double angle = std::atan2(moments.mean[2], moments.mean[1]);
    const double c = std::cos(angle), s = std::sin(angle), root = std::numbers::sqrt2;
    const Eigen::Matrix3d turn{{1, c, s}, {0, -root * s, root * c}, {1, -c, -s}};
    return space_.Pack(std::array{Gaussian::Fit(Transform(turn, moments), 1e-3)});
  }

 private:
  TensorOptions options_;
  GaussianSpace space_{{{.dimension = 3}}};
};

}  // namespace

std::unique_ptr<Extractor> MakeLeGaussian(Settings& settings) {
  return std::make_unique<LeGaussian>(
      TensorOptions{.sigma_g = settings.Real("sigma_g", 1.6, 0.3, 32),
                    .sigma_t = settings.Real("sigma_t", 5.1, 0.3, 64),
                    .stride = settings.Integer("stride", 4, 1, 16)});
}

}  // namespace weft
