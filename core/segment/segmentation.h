// Labels every pixel of a picture that fits in memory.
#pragma once

#include <cstdint>

#include "core/segment/class_evidence.h"

namespace weft {

inline constexpr int kMaxSegmentClasses = 64;
inline constexpr std::uint8_t kNoLabel = 255;

enum class SegmentMethod : std::uint8_t {
  // Graph cuts on the evidence; then models of the regions as they look in this picture,
  // orientation
  // included; then a cut along each boundary at full resolution.
  kRefined,
  // Berthoumieu's: a softmax of the evidence, a Potts prior, and ICM.
  kSlides,
};

struct SegmentOptions {
  SegmentMethod method = SegmentMethod::kRefined;
  double smoothness = 1;  // Scales the prior. More gives fewer, rounder regions.
};

struct Segmentation {
  cv::Mat1b labels;      // kNoLabel where a pixel is not valid.
  cv::Mat1b confidence;  // From 0 to 255: the label's share of a softmax of the local evidence.
};

// `pinned` is empty, or has the label that each pixel must take, or kNoLabel.
absl::StatusOr<Segmentation> Segment(const Raster& raster, const ClassEvidence& evidence,
                                     const cv::Mat1b& pinned, const SegmentOptions& options);

}  // namespace weft
