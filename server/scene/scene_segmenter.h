// Segments an image of any size, in overlapping blocks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/segment/segmentation.h"
#include "server/scene/scene.h"

namespace weft {

struct SegmentClasses {
  std::vector<std::string> labels;
  ClassEvidence evidence;
  cv::Mat1b pinned;  // Over the whole scene, or empty.
};

struct SegmentOutputs {
  bool geotiff = false;
  bool confidence = false;
  bool overlay = false;
};

struct SegmentFiles {
  std::string labels, confidence, overlay;
  std::vector<std::uint64_t> pixels;  // One a class.
  std::vector<cv::Vec3b> palette;
};

// Keeps references to its arguments.
class SceneSegmenter {
 public:
  SceneSegmenter(Scene& scene, const ReadOptions& reading, Progress& progress);

  absl::StatusOr<SegmentClasses> LearnFromScribbles(const Raster& painted);
  absl::StatusOr<SegmentClasses> Discover(int classes);

  absl::StatusOr<SegmentFiles> Run(const SegmentClasses& classes, const SegmentOptions& options,
                                   const SegmentOutputs& outputs);

 private:
  absl::StatusOr<FeatureMap> TextureOf(cv::Point block);
  // Over the block's whole box, at the scene's own pixel size.
  absl::StatusOr<Segmentation> SegmentBlock(const RawImage& span, cv::Point block,
                                            const SegmentClasses& classes,
                                            const SegmentOptions& options) const;

  Scene& scene_;
  const ReadOptions& reading_;
  Progress& progress_;
  Tiling blocks_;
};

}  // namespace weft
