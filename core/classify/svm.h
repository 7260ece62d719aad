// A one-against-one support vector machine on a kernel made from the divergence, solved by LIBSVM.
#pragma once

#include <cstdint>
#include <vector>

#include "core/classify/examples.h"
#include "core/classify/verdict.h"
#include "core/progress.h"

namespace weft {

// The ways to turn a divergence J into a similarity.
enum class SvmKernel : std::uint8_t {
  kCauchy,  // 1 / (1 + 4 J / width)
  kRoot,    // exp(-sqrt(J / width))
  kThesis,  // exp(-J^2 / 2 width^2)
};

// A machine that separates two classes. Its decision is the bias plus the weighted similarities to
// its support vectors, and is positive for the first class.
struct SvmMachine {
  int first = 0, second = 0;
  double bias = 0;
  std::vector<int> support;  // These are indexes into SvmModel::support.
  std::vector<double> coefficients;
};

// A trained SVM, with one machine for each pair of classes.
struct SvmModel {
  // Classifies `query`, given the examples that the model was trained on. A class's score is the
  // share of its contests that it won, and the margin is the winner's least decision, from -3 to 3.
  Verdict Decide(const Examples& examples, const float* query) const;

  SvmKernel kernel = SvmKernel::kCauchy;
  double width = 1;
  double cost = 1;           // This is LIBSVM's C.
  std::vector<int> support;  // The positions in the examples of all support vectors.
  std::vector<SvmMachine> machines;
};

struct SvmTraining {
  SvmModel model;
  // The examples that were cross-validated, and the verdict on each under the chosen width and
  // cost.
  std::vector<int> held_out;
  std::vector<Verdict> verdicts;
};

// Training holds the kernel matrix of at most this many examples, which bounds its memory.
inline constexpr int kSvmWorkingSet = 3000;
inline constexpr int kSvmMaxClasses = 500;

// Trains an SVM deterministically, choosing the width and the cost by cross-validation. Beyond
// `working_set` examples it trains on a balanced sample, then trades those that do not support it
// for others that it gets wrong. Fails with more than kSvmMaxClasses classes.
absl::StatusOr<SvmTraining> TrainSvm(const Examples& examples, SvmKernel kernel, Progress& progress,
                                     int working_set = kSvmWorkingSet);

}  // namespace weft
