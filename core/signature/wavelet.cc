#include "core/signature/wavelet.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "core/image/grey_image.h"

namespace weft {
namespace {

// Continues the valid pixels smoothly into the others, so that the mask makes no edge. Each level
// of the pyramid is a normalised convolution, and fills in where the finer one has no support.
cv::Mat Continued(const cv::Mat& weighted, const cv::Mat& weights) {
  // This avoids 0 / 0 where no pixel is valid.
  constexpr double kMinWeight = 1e-6;
  cv::Mat estimate = weighted / cv::max(weights, kMinWeight);
  if (weighted.total() == 1) return estimate;
  cv::Mat coarse, coarse_weights;
  cv::pyrDown(weighted, coarse);
  cv::pyrDown(weights, coarse_weights);
  cv::resize(Continued(coarse, coarse_weights), coarse, weighted.size());
  // A level is trusted fully where a quarter of its support is valid.
  constexpr int kTrustPerWeight = 4;
  const cv::Mat trust = cv::min(kTrustPerWeight * weights, 1);
  return estimate.mul(trust) + coarse.mul(1 - trust);
}

// Marks the sites of a subband whose pixels are about as fully valid as any site's are.
cv::Mat1b ValidSites(const GreyImage& grey, const simd::Planes& subband) {
  if (!grey.masked()) return {};
  cv::Mat coverage;
  cv::resize(AsMat(grey.valid), coverage, {subband.columns(), subband.rows()}, 0, 0,
             cv::INTER_AREA);
  cv::blur(coverage, coverage, {3, 3});
  double most = 0;
  cv::minMaxIdx(coverage, nullptr, &most);
  // The threshold is relative to the best site, so that a thin region still has some.
  constexpr double kMinRelativeCoverage = 0.9;
  return coverage >= kMinRelativeCoverage * most;
}

class WaveletExtractor : public Extractor {
 public:
  WaveletExtractor(SubbandModel model, Wavelet wavelet, int scales, std::optional<Side> side)
      : model_(std::move(model)),
        wavelet_(wavelet),
        scales_(scales),
        side_(side),
        space_(std::vector(scales * (side ? 1 : OrientationsOf(wavelet)), model_.space)) {}

  const ModelSpace& space() const override { return space_; }
  MinimumSize minimum_size() const override {
    return {.side = 8 << scales_, .way_out = "lower scales"};
  }

  absl::StatusOr<std::vector<float>> Fit(const Raster& raster) const override {
    const GreyImage grey = ToGrey(raster);
    if (grey.masked())
      Continued(AsMat(grey.samples), AsMat(grey.valid)).copyTo(AsMat(grey.samples));
    std::vector<float> parameters;
    for (const std::vector<Subband>& level : Decompose(grey.samples, wavelet_, scales_)) {
      const cv::Mat1b valid = ValidSites(grey, level.front().real);
      const auto append = [&](const std::vector<float>& values) {
        parameters.insert(parameters.end(), values.begin(), values.end());
      };
      if (side_) append(OverOrientations(level, valid));
      for (std::size_t i = 0; !side_ && i < level.size(); ++i)
        append(model_.fit({.subbands = {&level[i], 1}, .valid = valid}));
    }
    return parameters;
  }

 private:
  std::vector<float> OverOrientations(const std::vector<Subband>& level,
                                      const cv::Mat1b& valid) const {
    // Pooling the samples gives the right-sided barycentre.
    if (!model_.space->has_barycentres()) return model_.fit({.subbands = level, .valid = valid});
    std::vector<Signature> models;
    std::vector<const float*> rows;
    rows.reserve(level.size());
    for (const Subband& subband : level) {
      rows.push_back(models
                         .emplace_back(model_.space
                                           ->FromParameters(model_.fit(
                                               {.subbands = {&subband, 1}, .valid = valid}))
                                           .value())
                         .data());
    }
    Signature centre = model_.space->Barycentre(rows, *side_).value();
    centre.resize(model_.space->parameter_count());
    return centre;
  }

  SubbandModel model_;
  Wavelet wavelet_;
  int scales_;
  std::optional<Side> side_;
  ProductSpace space_;
};

}  // namespace

std::unique_ptr<Extractor> MakeWaveletExtractor(Settings& settings, SubbandModel model) {
  const auto wavelet = settings.Choice<Wavelet>(
      "wavelet", "db4",
      {{"db4", Wavelet::kDb4}, {"db5", Wavelet::kDb5}, {"dtcwt", Wavelet::kDualTree}});
  const int scales = settings.Integer("scales", 2, 1, 6);
  std::optional<Side> side;
  if (settings.Choice<bool>("rotation", "none", {{"none", false}, {"barycentre", true}})) {
    side =
        model.space->has_barycentres()
            ? settings.Choice<Side>(
                  "side", "symmetric",
                  {{"left", Side::kLeft}, {"right", Side::kRight}, {"symmetric", Side::kSymmetric}})
            : settings.Choice<Side>("side", "right", {{"right", Side::kRight}});
  }
  return std::make_unique<WaveletExtractor>(std::move(model), wavelet, scales, side);
}

}  // namespace weft
