// The models of one wavelet subband in Berthoumieu's slides.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "core/signature/subband_spaces.h"
#include "core/wavelet/transform.h"

namespace weft {

// Subbands of one size, whose coefficients are pooled, and which of their sites count.
struct SubbandView {
  std::span<const Subband> subbands;
  cv::Mat1b valid;  // This is empty if all sites count.
};

// One kind of model: the space that compares it, and a function that fits its parameters.
struct SubbandModel {
  std::shared_ptr<const ModelSpace> space;
  std::function<std::vector<float>(const SubbandView&)> fit;
};

// A neighbourhood is a site and the eight around it.
inline constexpr int kSubbandNeighbourhood = 9;

// Models each coefficient on its own.
SubbandModel MarginalModel(Marginal marginal);
// Adds a Gaussian copula over neighbourhoods to the marginal, whose divergence counts
// `marginal_weight` times beside the copula's.
SubbandModel CopulaModel(Marginal marginal, double marginal_weight);
// These three model whole neighbourhoods, with mean 0.
SubbandModel MultivariateGaussianModel();
SubbandModel GaussianMixtureModel(int components);
SubbandModel EllipticalModel(Profile profile);

}  // namespace weft
