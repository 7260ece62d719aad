// Reads windows of an image file, in the file's own units.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "core/image/raster.h"
#include "core/image/read_options.h"

namespace weft {

inline constexpr int kMaxBands = 1024;
inline constexpr int kMaxSceneSide = 1 << 20;

enum class SampleKind : std::uint8_t {
  kShallow,   // 8 bits or fewer, or from a palette.
  kDeclared,  // Deeper, and the file says how many of its bits are used.
  kInteger,   // Deeper, and it may use only some of them.
  kFloat,
};

struct ImageInfo {
  cv::Size size;  // As it is seen, after its orientation.
  SampleKind kind = SampleKind::kShallow;
  ValueRange full_range;  // Of its bits; 0 to 1 for floats.
  std::optional<Georeference> geo;
};

// Not thread-safe.
class ImageReader {
 public:
  // Keeps a reference to `bytes`. Reads only the header, and fails, naming the cause, on anything
  // but a supported image with the page and the bands that `options` ask for.
  static absl::StatusOr<std::unique_ptr<ImageReader>> Open(std::string_view bytes,
                                                           const ReadOptions& options);
  // For a scene, which is never held whole unless it is a WebP, BMP or PNM.
  static absl::StatusOr<std::unique_ptr<ImageReader>> OpenFile(const std::filesystem::path& path,
                                                               const ReadOptions& options);

  virtual ~ImageReader() = default;

  const ImageInfo& info() const { return info_; }

  // `window` lies within the image as it is seen. The samples are not scaled, so they are bytes
  // only if the file's are. Transparent, nodata and NaN pixels are masked. Refuses a window over
  // kMaxImagePixels before it allocates anything.
  absl::StatusOr<Raster> Read(const cv::Rect& window);

 protected:
  // `info.size` is as stored, and `orientation` is EXIF's number.
  void Describe(ImageInfo info, int orientation);

  virtual absl::StatusOr<Raster> ReadStored(const cv::Rect& window) = 0;

 private:
  ImageInfo info_;
  int orientation_ = 1;
  std::shared_ptr<const void> file_;  // Keeps a mapped file alive for a reader that points into it.
};

absl::Status CheckPixelLimit(std::int64_t width, std::int64_t height);

// Fails unless a file with `pages` pages has the one that `options` ask for, or has no other.
absl::Status CheckPage(int pages, const ReadOptions& options);

// For each channel of a raster, the bands (from 0) whose mean it is.
using BandPlan = std::vector<std::vector<int>>;

// `colours` are the file's bands but its alpha, with red, green and blue first if it names them.
absl::StatusOr<BandPlan> PlanBands(const std::vector<int>& colours, int bands,
                                   const ReadOptions& options);

}  // namespace weft
