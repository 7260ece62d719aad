// Labels every pixel of a picture that fits in memory.
#pragma once

#include <cstdint>

#include "core/segment/class_evidence.h"

namespace weft {

inline constexpr int kMaxSegmentClasses = 64;
inline constexpr std::uint8_t kNoLabel = 255;

enum class SegmentMethod : std::uint8_t {
  // Runs graph cuts on the evidence, then again on models of the regions as they look in this
  // picture, orientation included, and last along each boundary at full resolution.
  kRefined,
  // Berthoumieu's method takes a softmax of the evidence and a Potts prior, and runs ICM.
  kSlides,
};

struct SegmentOptions {
  SegmentMethod method = SegmentMethod::kRefined;
  double smoothness = 1;  // Scales the prior. More gives fewer, rounder regions.
};

struct Segmentation {
  cv::Mat1b labels;  // A pixel that is not valid holds kNoLabel.
  // The label's share of a softmax of the local evidence, from 0 to 255.
  cv::Mat1b confidence;
};

// Segments `raster` into the classes of `evidence`. `pinned` is either empty, or gives each pixel
// the label that it must take, or kNoLabel to leave it free.
absl::StatusOr<Segmentation> Segment(const Raster& raster, const ClassEvidence& evidence,
                                     const cv::Mat1b& pinned, const SegmentOptions& options);

}  // namespace weft
