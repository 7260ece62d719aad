// How a file's samples become a raster. docs/images.md explains each key.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/settings.h"

namespace weft {

// The choices in reading files that format 1 made without a key, with the value that each had.
// Every recipe records them, so a default can change while old collections read files as they
// always did. Never change a value here: add a key's other values, and its default, in
// ReadOptions::Read.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kFirstReadingChoices{{
    {"alpha", "mask"},
    {"colour_profile", "ignore"},
    {"data_bar", "keep"},
    {"extra_bands", "average"},
    {"nodata", "declared"},
    {"palette", "apply"},
    {"pixel_aspect", "ignore"},
    {"pixel_size_from", "georeference"},
    {"scale_offset", "ignore"},
}};

// The sample values that stand for black and for white.
struct ValueRange {
  // Gives the range as the setting is written.
  std::string ToText() const { return fmt::format("{},{}", low, high); }

  friend bool operator==(const ValueRange&, const ValueRange&) = default;

  double low = 0, high = 255;
};

struct ReadOptions {
  // Declares the keys to `settings`, and takes their values.
  static ReadOptions Read(Settings& settings);
  // Whether Read declares this key.
  static bool HasKey(std::string_view key);

  friend bool operator==(const ReadOptions&, const ReadOptions&) = default;

  std::optional<ValueRange> value_range;  // Applies to images of over 8 bits.
  std::vector<int> bands;            // One grey band, or red, green and blue. They count from 1.
  std::optional<int> page;           // It counts from 1.
  std::optional<double> pixel_size;  // The size to resample to, in metres.
};

}  // namespace weft
