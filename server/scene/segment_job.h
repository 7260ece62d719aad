// Segments an image: chooses the method, learns the classes, and labels every pixel.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "server/collection/collection.h"
#include "server/scene/scene_segmenter.h"

namespace weft {

struct SegmentJob {
  struct Example {
    std::string label;
    ImageInput image;
  };
  struct Scribbles {
    ImageInput image;
  };
  struct Regions {
    int count = 0;
  };

  ImageInput image;
  std::filesystem::path file;  // An uploaded scene, which takes the place of the image's bytes.
  // Where the classes come from.
  std::variant<Regions, Scribbles, std::vector<Example>, std::shared_ptr<Collection>> classes;
  Parameters parameters;  // docs/commands.md lists the keys.
  SegmentOutputs outputs;
};

struct SegmentResult {
  std::vector<std::string> labels;
  SegmentFiles files;
};

absl::StatusOr<SegmentResult> RunSegmentJob(const SegmentJob& job, Progress& progress);

}  // namespace weft
