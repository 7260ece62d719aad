// An uploaded scene, open for reading by windows.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "core/image/tiling.h"
#include "server/collection/image_input.h"

namespace weft {

struct TileSize {
  int tile = 0;
  int stride = 0;  // 0 means the tile's side.
};

// Not thread-safe.
class Scene {
 public:
  // `pixel_size` is the user's, or 0.
  static absl::StatusOr<Scene> Open(const std::filesystem::path& path, double pixel_size,
                                    const ReadOptions& options);

  static absl::StatusOr<Scene> Of(std::unique_ptr<ImageReader> reader, double pixel_size);

  const ImageInfo& info() const { return reader_->info(); }
  const RangeEvidence& evidence() const { return evidence_; }
  double pixel_size() const { return pixel_size_; }

  // Checks a size that is in the collection's pixels, and gives it in the scene's.
  absl::StatusOr<TileSize> InOwnPixels(TileSize size, const SignatureFamily& family) const;

  absl::StatusOr<RawImage> Read(const Cutout& cutout);

 private:
  std::unique_ptr<ImageReader> reader_;
  RangeEvidence evidence_;
  double pixel_size_ = 0;
};

// The part of `span` at `box`, in the scene's pixels. Nothing if under half of it is valid, or too
// little for a signature.
std::optional<RawImage> TileOf(const RawImage& span, const cv::Rect& box,
                               const SignatureFamily& family);

}  // namespace weft
