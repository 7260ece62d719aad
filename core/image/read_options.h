// How a file's samples become a raster. docs/images.md explains each key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/settings.h"

namespace weft {

// The sample values that stand for black and for white.
struct ValueRange {
  // As the setting is written.
  std::string ToText() const { return fmt::format("{},{}", low, high); }

  friend bool operator==(const ValueRange&, const ValueRange&) = default;

  double low = 0, high = 255;
};

struct ReadOptions {
  static ReadOptions Read(Settings& settings);

  friend bool operator==(const ReadOptions&, const ReadOptions&) = default;

  std::optional<ValueRange> value_range;  // For images of over 8 bits.
  std::vector<int> bands;                 // From 1: one grey band, or red, green and blue.
  std::optional<int> page;                // From 1.
  std::optional<double> pixel_size;       // In metres, to resample to.
};

}  // namespace weft
