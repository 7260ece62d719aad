// Records which part of the exemplar lies where in the output.
#pragma once

#include <vector>

#include <opencv2/core.hpp>

namespace weft {

// A grid of patch centres on a torus, at most `step` pixels apart. A patch reaches `step` pixels
// each way, so every pixel lies under the four patches around it.
class PatchLayout {
 public:
  PatchLayout(cv::Size output, int step);

  // Returns a layout of finer patches that shows the same picture. Every patch must be placed.
  PatchLayout Refined(int step) const;

  cv::Size output() const { return output_; }
  int step() const { return step_; }
  cv::Size grid() const { return sources_.size(); }

  // A patch is named by its place in the grid, which may lie one outside it and then wraps.
  // Its centre does not wrap, so that neighbours stay side by side.
  cv::Point Centre(cv::Point patch) const { return {xs_[patch.x + 1], ys_[patch.y + 1]}; }
  cv::Point Wrapped(cv::Point patch) const {
    return {Wrap(patch.x, sources_.cols), Wrap(patch.y, sources_.rows)};
  }
  bool Placed(cv::Point patch) const { return sources_(Wrapped(patch)).x >= 0; }
  // Returns the exemplar's pixel under the centre. Setting it places the patch.
  cv::Point& Source(cv::Point patch) { return sources_(Wrapped(patch)); }
  // Returns what to add to an output pixel near `Centre(patch)` to get the exemplar's pixel.
  cv::Point Shift(cv::Point patch) const { return sources_(Wrapped(patch)) - Centre(patch); }

  // Returns the output, with each patch fading into the next. Both it and `exemplar` are in floats.
  cv::Mat Compose(const cv::Mat& exemplar) const;

 private:
  static int Wrap(int index, int count) {
    return index < 0 ? index + count : index >= count ? index - count : index;
  }

  cv::Size output_;
  int step_;
  std::vector<int> xs_, ys_;  // These run from grid index -1 up to and including the count.
  cv::Mat_<cv::Point> sources_;
};

}  // namespace weft
