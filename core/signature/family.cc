#include "core/signature/family.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "core/signature/multiscale.h"
#include "core/signature/thesis.h"
#include "core/signature/wavelet.h"

namespace weft {
namespace {

struct Preset {
  std::string_view name;
  // Rises when the same image and parameters would give another signature. Golden tests pin it.
  int version;
  ExtractorFactory make;
};

constexpr std::array kPresets{
    Preset{"multiscale", 2, MakeMultiscale},
    Preset{"multiscale-colour", 1, MakeMultiscaleColour},
    Preset{"multiscale-grey", 1, MakeMultiscaleGrey},
    Preset{"le-mean", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kMean>},
    Preset{"le-gaussian", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kGaussian>},
    Preset{"le-mixture", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kMixture>},
    Preset{"le-joint", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kJoint>},
    Preset{"ai-mean", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kMean>},
    Preset{"ai-gaussian", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kGaussian>},
    Preset{"ai-mixture", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kMixture>},
    Preset{"wavelet-gg", 1, MakeMarginal<Marginal::kGaussian>},
    Preset{"wavelet-weibull", 1, MakeMarginal<Marginal::kWeibull>},
    Preset{"wavelet-mg", 1, MakeMultivariateGaussian},
    Preset{"wavelet-mgmix", 1, MakeGaussianMixture},
    Preset{"copula-gg", 1, MakeCopula<Marginal::kGaussian>},
    Preset{"copula-weibull", 1, MakeCopula<Marginal::kWeibull>},
    Preset{"copula-gamma", 1, MakeCopula<Marginal::kGamma>},
    Preset{"elliptical-mggd", 1, MakeElliptical<Profile::kGeneralisedGaussian>},
    Preset{"elliptical-student", 1, MakeElliptical<Profile::kStudent>},
    Preset{"elliptical-sirv", 1, MakeElliptical<Profile::kSirv>},
};

absl::Status CheckSize(const Raster& raster, std::string_view preset, const MinimumSize& minimum) {
  if (raster.pixels.empty()) {
    return InvalidArgument("there are no valid pixels, and {} needs {}", preset,
                           minimum.side * minimum.side);
  }
  const std::string way_out = minimum.way_out.empty() ? "" : fmt::format("; {}", minimum.way_out);
  if (std::min(raster.width(), raster.height()) < minimum.side) {
    return InvalidArgument(
        "{0} x {1} is too small for {2}, which needs {3} x {3} ({4} valid pixels){5}",
        raster.width(), raster.height(), preset, minimum.side, minimum.side * minimum.side,
        way_out);
  }
  if (const std::int64_t valid = ValidPixels(raster); valid < minimum.side * minimum.side) {
    return InvalidArgument("{} valid pixels are too few for {}, which needs {}{}", valid, preset,
                           minimum.side * minimum.side, way_out);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string_view> PresetNames() {
  std::vector<std::string_view> names(kPresets.size());
  std::ranges::transform(kPresets, names.begin(), &Preset::name);
  return names;
}

SignatureFamily::SignatureFamily(Recipe recipe, ReadOptions reading,
                                 std::shared_ptr<const Extractor> extractor)
    : recipe_(std::move(recipe)), reading_(std::move(reading)), extractor_(std::move(extractor)) {}

absl::StatusOr<SignatureFamily> SignatureFamily::Create(const Recipe& request) {
  const auto* preset = request.preset.empty()
                           ? kPresets.begin()
                           : std::ranges::find(kPresets, request.preset, &Preset::name);
  if (preset == kPresets.end()) {
    return InvalidArgument("there is no preset '{}'; the presets are {}", request.preset,
                           fmt::join(PresetNames(), ", "));
  }
  if (request.version != 0 && request.version != preset->version) {
    return FailedPrecondition("this Weft has version {} of {}, and not version {}", preset->version,
                              preset->name, request.version);
  }
  Settings settings(request.parameters);
  ReadOptions reading = ReadOptions::Read(settings);
  std::shared_ptr<const Extractor> extractor = preset->make(settings);
  Recipe recipe{.preset = std::string(preset->name), .version = preset->version};
  WEFT_ASSIGN_OR_RETURN(recipe.parameters, settings.Finish(preset->name));
  return SignatureFamily(std::move(recipe), std::move(reading), std::move(extractor));
}

absl::StatusOr<SignatureFamily> SignatureFamily::WithValueRange(const std::string& range) const {
  Recipe recipe = recipe_;
  recipe.parameters["value_range"] = range;
  WEFT_ASSIGN_OR_RETURN(SignatureFamily family, Create(recipe));
  family.extractor_ = extractor_;
  return family;
}

absl::StatusOr<Signature> SignatureFamily::Extract(const Raster& raster) const {
  const Raster trimmed = Trim(raster);
  WEFT_RETURN_IF_ERROR(CheckSize(trimmed, recipe_.preset, extractor_->minimum_size()));
  return space().FromParameters(extractor_->Fit(trimmed));
}

}  // namespace weft
