// The table of presets. A new family, or a new version of one, needs its own files and a line here.
// The first is the default.

#include "core/signature/multiscale.h"
#include "core/signature/registry.h"
#include "core/signature/thesis.h"
#include "core/signature/wavelet.h"

namespace weft {

std::vector<Preset> BuiltInPresets() {
  return {
      {"multiscale", 2, MakeMultiscale},
      {"multiscale-colour", 1, MakeMultiscaleColour},
      {"multiscale-grey", 1, MakeMultiscaleGrey},
      {"le-mean", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kMean>},
      {"le-gaussian", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kGaussian>},
      {"le-mixture", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kMixture>},
      {"le-joint", 1, MakeThesis<Metric::kLogEuclidean, ThesisModel::kJoint>},
      {"ai-mean", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kMean>},
      {"ai-gaussian", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kGaussian>},
      {"ai-mixture", 1, MakeThesis<Metric::kAffineInvariant, ThesisModel::kMixture>},
      {"wavelet-gg", 1, MakeMarginal<Marginal::kGaussian>},
      {"wavelet-weibull", 1, MakeMarginal<Marginal::kWeibull>},
      {"wavelet-mg", 1, MakeMultivariateGaussian},
      {"wavelet-mgmix", 1, MakeGaussianMixture},
      {"copula-gg", 1, MakeCopula<Marginal::kGaussian>},
      {"copula-weibull", 1, MakeCopula<Marginal::kWeibull>},
      {"copula-gamma", 1, MakeCopula<Marginal::kGamma>},
      {"elliptical-mggd", 1, MakeElliptical<Profile::kGeneralisedGaussian>},
      {"elliptical-student", 1, MakeElliptical<Profile::kStudent>},
      {"elliptical-sirv", 1, MakeElliptical<Profile::kSirv>},
  };
}

}  // namespace weft
