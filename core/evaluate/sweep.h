// Chooses signature parameters by their retrieval scores on labelled images.
#pragma once

#include <cstdint>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "core/evaluate/retrieval.h"
#include "core/signature/family.h"

namespace weft {

// The values to try for each key.
using SweepGrid = std::map<std::string, std::vector<std::string>>;

struct SweepResult {
  struct Candidate {
    Parameters parameters;  // Holds only the keys that were swept.
    // If this is not OK, it says why some image has no signature under these parameters.
    absl::Status status;
    RetrievalScores tuning, held_out;  // These are the scores on each half of the images.
  };

  // The first candidate is the recipe as it was given.
  std::vector<Candidate> candidates;
  // The index of the candidate with the lowest ANMRR on the tuning half. The other half has no say,
  // so its score is not flattered.
  int best = 0;
};

// Learns the recipe's `weights` on half of the labelled `entries`, which `family` made. The two
// candidates are the recipe as it is, and the recipe with the learnt weights. Only the other half
// is scored, and here that score picks the best.
absl::StatusOr<SweepResult> LearnWeights(const SignatureFamily& family,
                                         std::span<const IndexEntry> entries,
                                         const std::string& group_by, std::uint64_t seed,
                                         Progress& progress);

// Collects the signatures of labelled images under several recipes, and then scores each recipe.
class Sweep {
 public:
  static constexpr std::size_t kMaxCandidates = 256;

  // Makes a sweep of every combination in `grid`. An empty grid sweeps the preset's most sensitive
  // keys.
  static absl::StatusOr<std::unique_ptr<Sweep>> Create(const Recipe& base, SweepGrid grid);

  // Makes a sweep that tries only `base`, and finishes with LearnWeights.
  static absl::StatusOr<std::unique_ptr<Sweep>> ForLearning(const Recipe& base);

  // Returns the family to read images with, since all candidates read them alike.
  const SignatureFamily& base() const { return trials_.front().family; }

  // Extracts every candidate's signature, and is thread-safe. Fails, and leaves the image out, if
  // it suits no candidate. Returns OUT_OF_RANGE when the signatures would take over 4 GB.
  absl::Status Add(Item item, const Raster& raster);

  // Scores the candidates, leaving each query out of its own results. Call it only after every Add
  // has returned.
  absl::StatusOr<SweepResult> Finish(const std::string& group_by, std::uint64_t seed,
                                     Progress& progress);

 private:
  struct Trial {
    Parameters parameters;
    SignatureFamily family;
  };
  struct Image {
    Item item;
    std::vector<absl::StatusOr<Signature>> signatures;  // Holds one signature per trial.
  };

  bool learns_ = false;
  std::vector<Trial> trials_;
  Mutex mutex_;  // Guards `images_` and `bytes_` during Add.
  std::vector<Image> images_ ABSL_GUARDED_BY(mutex_);
  std::size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace weft
