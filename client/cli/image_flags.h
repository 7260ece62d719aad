// Arguments that say which part of an image counts, and how to cut up a scene.
#pragma once

#include <optional>
#include <string>

#include "client/cli/command.h"

namespace weft::cli {

// --region, --polygon, --mask and --pixel-size.
class ImageFlags {
 public:
  void Declare(Flags& flags);

  // An image without a file, to merge into each one that is sent.
  absl::StatusOr<v1::Image> BaseImage() const;
  absl::StatusOr<v1::Image> Read(const std::string& path) const;

 private:
  std::string box_, polygon_, mask_;
  std::optional<double> pixel_size_;
};

// --tile and --stride.
class TilingFlags {
 public:
  void Declare(Flags& flags);
  // Nothing without --tile.
  absl::StatusOr<std::optional<v1::Tiling>> Tiling() const;

 private:
  std::optional<std::uint32_t> tile_, stride_;
};

}  // namespace weft::cli
