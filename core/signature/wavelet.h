// Signatures of one model for each wavelet subband. docs/models.md has the formulas.
#pragma once

#include "core/signature/extractor.h"
#include "core/signature/subband_models.h"

namespace weft {

// Declares the keys that all wavelet presets share, and fits `model` to each subband. The factories
// below call it, one for each kind of model.
std::unique_ptr<Extractor> MakeWaveletExtractor(Settings& settings, SubbandModel model);

template <Marginal kMarginal>
std::unique_ptr<Extractor> MakeMarginal(Settings& settings) {
  return MakeWaveletExtractor(settings, MarginalModel(kMarginal));
}

template <Marginal kMarginal>
std::unique_ptr<Extractor> MakeCopula(Settings& settings) {
  const int weight =
      settings.Choice<int>("marginals", "once", {{"once", 1}, {"all", kSubbandNeighbourhood}});
  return MakeWaveletExtractor(settings, CopulaModel(kMarginal, weight));
}

template <Profile kProfile>
std::unique_ptr<Extractor> MakeElliptical(Settings& settings) {
  return MakeWaveletExtractor(settings, EllipticalModel(kProfile));
}

inline std::unique_ptr<Extractor> MakeMultivariateGaussian(Settings& settings) {
  return MakeWaveletExtractor(settings, MultivariateGaussianModel());
}

inline std::unique_ptr<Extractor> MakeGaussianMixture(Settings& settings) {
  return MakeWaveletExtractor(settings,
                              GaussianMixtureModel(settings.Integer("components", 3, 1, 8)));
}

}  // namespace weft
