#include "core/models/moments.h"

#include <algorithm>

#include "core/simd/moments.h"

namespace weft {
namespace {

// A batch is long enough to pay for the sums across lanes that end it.
constexpr int kBatch = 1024;

int GramSize(int dimension) { return (dimension / simd::kGramGroup + 1) * simd::kGramGroup; }

}  // namespace

MomentAccumulator::MomentAccumulator(int dimension)
    : dimension_(dimension),
      batch_(simd::Planes::Uninitialised(GramSize(dimension), kBatch + simd::kMaxLanes)) {
  for (int row = dimension + 1; row < batch_.rows(); ++row) {
    std::fill_n(batch_[row], batch_.columns(), 0.0F);
  }
  gram_.setZero(batch_.rows(), batch_.rows());
}

void MomentAccumulator::Add(std::span<const float* const> rows, int count, const float* weights) {
  if (count == 0) return;
  if (shift_.empty()) {
    const auto at =
        weights == nullptr ? count / 2 : std::max_element(weights, weights + count) - weights;
    if (weights != nullptr && weights[at] <= 0) return;
    for (const float* row : rows) shift_.push_back(row[at]);
  }
  for (int done = 0; done < count;) {
    // Whole vectors are taken until the last, so that no read starts within a row's padding.
    const int take = std::min(count - done, simd::Padded(kBatch - staged_ - simd::kMaxLanes + 1));
    simd::StageSamples(rows, weights, done, take, shift_.data(), batch_, staged_);
    done += take;
    staged_ += take;
    if (staged_ > kBatch - simd::kMaxLanes) Flush();
  }
}

void MomentAccumulator::Flush() {
  for (int row = 0; row <= dimension_; ++row) {
    std::fill(batch_[row] + staged_, batch_[row] + simd::Padded(staged_), 0.0F);
  }
  simd::AddGram(batch_, staged_, gram_.data());
  staged_ = 0;
}

Moments MomentAccumulator::Finish() {
  Flush();
  const int d = dimension_;
  Moments moments{.weight = gram_(d, d),
                  .mean = Eigen::VectorXd::Zero(d),
                  .covariance = Eigen::MatrixXd::Zero(d, d)};
  if (moments.weight > 0) {
    const Eigen::VectorXd offset = gram_.row(d).head(d) / moments.weight;
    for (int i = 0; i < d; ++i) {
      moments.mean[i] = shift_[i] + offset[i];
      for (int j = 0; j <= i; ++j) {
        moments.covariance(i, j) = moments.covariance(j, i) =
            (gram_(i, j) / moments.weight) - (offset[i] * offset[j]);
      }
    }
  }
  gram_.setZero();
  shift_.clear();
  return moments;
}

}  // namespace weft
