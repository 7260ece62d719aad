// Texture optimisation at one scale: each patch looks for the part of the exemplar that best
// continues the patches that overlap it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/progress.h"
#include "core/random.h"
#include "core/synthesis/patch_layout.h"
#include "core/synthesis/patch_source.h"

namespace weft {

// What the exemplar and the output should agree on. Each map covers its whole picture, at any size.
struct PatchGuide {
  cv::Mat3f exemplar, output;
  // These set the cost of a squared difference of 1 between the maps. A penalty is added to a
  // patch's error. A markup raises the error by a share, at most doubling it, so it yields where
  // some patch continues the pattern exactly.
  float penalty = 0, markup = 0;
};

// Changes a PatchLayout in place. Call it from one thread; Improve itself uses every core.
class PatchMatch {
 public:
  // Keeps references to `source`, `guide` and `layout`. `layout.step()` must be half the source's
  // side. No one shift of the exemplar is allowed to grow past `most_copied` pixels.
  PatchMatch(const PatchSource& source, const PatchGuide& guide, PatchLayout& layout,
             int most_copied, std::uint64_t seed);

  // Places every patch, row by row, after a wide search.
  void Grow(Progress& progress);
  // Offers each patch on a seam its neighbours' shifts, small changes of its own, and `guesses`
  // places at random. The result does not depend on the number of threads.
  void Improve(int guesses, Progress& progress);

 private:
  struct Search;

  // Returns the best centre in the exemplar that a search finds for `patch`.
  cv::Point Propose(cv::Point patch, int guesses, Random& random) const;
  void Aim(Search& search) const;
  void Try(Search& search, std::span<const cv::Point> centres) const;
  float GuideGap(const Search& search, cv::Point centre) const;
  bool OnSeam(cv::Point patch) const;
  bool MayGrow(cv::Point shift) const;
  void Move(cv::Point patch, cv::Point centre);
  void Count(cv::Point patch, int change);

  const PatchSource& source_;
  const PatchGuide& guide_;
  PatchLayout& layout_;
  int most_alike_;
  std::uint64_t seed_;
  std::uint64_t round_ = 0;
  cv::Point half_;  // This is the offset from a patch's corner to its centre.
  absl::flat_hash_map<std::pair<int, int>, int> patches_with_shift_;
  // Counts the patches that come from each cell of the exemplar. The mean count is
  // `usage_per_patch_` times `placed_`.
  cv::Mat1i usage_;
  int usage_cell_;
  float usage_per_patch_;
  int placed_ = 0;
};

}  // namespace weft
