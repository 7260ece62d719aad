// Choosing signature parameters on labelled images.
#pragma once

#include <cstdint>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/evaluate/retrieval.h"
#include "core/signature/family.h"

namespace weft {

// The values to try for each key.
using SweepGrid = std::map<std::string, std::vector<std::string>>;

struct SweepResult {
  struct Candidate {
    Parameters parameters;  // Only the swept keys.
    absl::Status status;    // Why some image has no signature under them.
    RetrievalScores tuning, held_out;
  };

  // The first is the recipe as it was given.
  std::vector<Candidate> candidates;
  // Has the lowest ANMRR on the tuning half, so its score on the other half is not flattered.
  int best = 0;
};

// Learns the recipe's `weights` on half of the labelled `entries`, which `family` made. The two
// candidates are the recipe as it is and with them. Only the other half is scored, and picks the
// best.
absl::StatusOr<SweepResult> LearnWeights(const SignatureFamily& family,
                                         std::span<const IndexEntry> entries,
                                         const std::string& group_by, std::uint64_t seed,
                                         Progress& progress);

class Sweep {
 public:
  static constexpr std::size_t kMaxCandidates = 256;

  // Tries every combination in `grid`. An empty one sweeps the preset's most sensitive keys.
  static absl::StatusOr<std::unique_ptr<Sweep>> Create(const Recipe& base, SweepGrid grid);

  // Tries only `base`, and finishes with LearnWeights.
  static absl::StatusOr<std::unique_ptr<Sweep>> ForLearning(const Recipe& base);

  // For reading images, which all candidates do alike.
  const SignatureFamily& base() const { return trials_.front().family; }

  // Thread-safe. Extracts every candidate's signature. Fails, and leaves the image out, if it suits
  // no candidate; OUT_OF_RANGE when the signatures would take over 4 GB.
  absl::Status Add(Item item, const Raster& raster);

  // A query does not count among its own results.
  absl::StatusOr<SweepResult> Finish(const std::string& group_by, std::uint64_t seed,
                                     Progress& progress);

 private:
  struct Trial {
    Parameters parameters;
    SignatureFamily family;
  };
  struct Image {
    Item item;
    std::vector<absl::StatusOr<Signature>> signatures;  // One a trial.
  };

  bool learns_ = false;
  std::vector<Trial> trials_;
  std::mutex mutex_;
  std::vector<Image> images_;
  std::size_t bytes_ = 0;
};

}  // namespace weft
