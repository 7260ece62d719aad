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

// How a file stores its samples, which decides how they are scaled.
enum class SampleKind : std::uint8_t {
  kShallow,   // They have 8 bits or fewer, or come from a palette.
  kDeclared,  // They are deeper, and the file says how many of the bits are used.
  kInteger,   // They are deeper, and may use only some of their bits.
  kFloat,
};

struct ImageInfo {
  cv::Size size;  // The size as the image is seen, after its orientation is applied.
  SampleKind kind = SampleKind::kShallow;
  ValueRange full_range;  // The range that the bits can hold, or 0 to 1 for floats.
  std::optional<Georeference> geo;
};

// An open image file of any supported format. It is not thread-safe.
class ImageReader {
 public:
  // Keeps a reference to `bytes`. Reads only the header, and fails, naming the cause, on anything
  // but a supported image with the page and the bands that `options` ask for.
  static absl::StatusOr<std::unique_ptr<ImageReader>> Open(std::string_view bytes,
                                                           const ReadOptions& options);
  // Opens a scene on disk, which is never held whole in memory unless it is a WebP, BMP or PNM.
  static absl::StatusOr<std::unique_ptr<ImageReader>> OpenFile(const std::filesystem::path& path,
                                                               const ReadOptions& options);

  virtual ~ImageReader() = default;

  const ImageInfo& info() const { return info_; }

  // Reads `window`, which must lie within the image as it is seen. The samples are not scaled, so
  // they are bytes only if the file's are. Transparent, nodata and NaN pixels are masked. A window
  // over kMaxImagePixels is refused before anything is allocated.
  absl::StatusOr<Raster> Read(const cv::Rect& window);

 protected:
  // A subclass calls this once to set `info()`. `info.size` is as stored, and `orientation` is
  // EXIF's number.
  void Describe(ImageInfo info, int orientation);

  // Reads a window as it is stored, before any orientation is applied.
  virtual absl::StatusOr<Raster> ReadStored(const cv::Rect& window) = 0;

 private:
  ImageInfo info_;
  int orientation_ = 1;
  std::shared_ptr<const void> file_;  // Keeps a mapped file alive for a reader that points into it.
};

// Fails if an image of this size is too large to hold in memory at once.
absl::Status CheckPixelLimit(std::int64_t width, std::int64_t height);

// Fails if `options` ask for a page that the file lacks, or name none when it has several.
absl::Status CheckPage(int pages, const ReadOptions& options);

// Lists, for each channel of a raster, the bands (from 0) whose mean that channel is.
using BandPlan = std::vector<std::vector<int>>;

// Chooses among a file's `bands` bands, for channels in blue, green, red order. `colours` lists all
// of them except alpha, with red, green and blue first if the file names them. Fails if `options`
// ask for a band that is not there.
absl::StatusOr<BandPlan> PlanBands(const std::vector<int>& colours, int bands,
                                   const ReadOptions& options);

}  // namespace weft
