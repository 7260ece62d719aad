// A one-against-one support vector machine on a kernel made from the divergence, solved by LIBSVM.
#pragma once

#include <cstdint>
#include <vector>

#include "core/classify/examples.h"
#include "core/classify/verdict.h"
#include "core/progress.h"

namespace weft {

enum class SvmKernel : std::uint8_t {
  kCauchy,  // 1 / (1 + 4 J / width)
  kRoot,    // exp(-sqrt(J / width))
  kThesis,  // exp(-J^2 / 2 width^2)
};

// Separates two classes. Its decision is positive for the first.
struct SvmMachine {
  int first = 0, second = 0;
  double bias = 0;
  std::vector<int> support;  // Indexes into SvmModel::support.
  std::vector<double> coefficients;
};

struct SvmModel {
  // A class's score is the share of its contests that it won, and the margin is the winner's least
  // decision.
  Verdict Decide(const Examples& examples, const float* query) const;

  SvmKernel kernel = SvmKernel::kCauchy;
  double width = 1;
  double cost = 1;           // LIBSVM's C.
  std::vector<int> support;  // Examples.
  std::vector<SvmMachine> machines;
};

struct SvmTraining {
  SvmModel model;
  // From cross-validation with the chosen width and cost: some examples, and the verdict on each.
  std::vector<int> held_out;
  std::vector<Verdict> verdicts;
};

// The kernel of this many examples is the most that is ever held.
inline constexpr int kSvmWorkingSet = 3000;
inline constexpr int kSvmMaxClasses = 500;

// Chooses the width and the cost by cross-validation. Beyond `working_set` examples it trains on a
// balanced sample, then trades those that do not support it for others that it gets wrong.
absl::StatusOr<SvmTraining> TrainSvm(const Examples& examples, SvmKernel kernel, Progress& progress,
                                     int working_set = kSvmWorkingSet);

}  // namespace weft
