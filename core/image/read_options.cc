#include "core/image/read_options.h"

#include <cmath>

#include "core/image/image_reader.h"

namespace weft {

ReadOptions ReadOptions::Read(Settings& settings) {
  ReadOptions options;
  if (!settings.Is("value_range", "auto", true)) {
    const std::vector<double> ends = settings.Reals("value_range", {0, 1}, -1e20, 1e20);
    options.value_range = ValueRange{.low = ends.front(), .high = ends.back()};
    if (ends.size() != 2 || ends[0] >= ends[1])
      settings.Fail(InvalidArgument("value_range takes auto or LOW,HIGH, such as 0,4095"));
  }
  if (!settings.Is("bands", "auto", true)) {
    for (const double band : settings.Reals("bands", {1}, 1, kMaxBands)) {
      options.bands.push_back(static_cast<int>(band));
      if (band != std::floor(band)) settings.Fail(InvalidArgument("bands takes whole numbers"));
    }
    if (options.bands.size() != 1 && options.bands.size() != 3) {
      settings.Fail(InvalidArgument(
          "bands takes auto, one band, or three for red, green and blue, such as 4,3,2"));
    }
  }
  options.page = settings.IntegerOrAuto("page", std::nullopt, 1, 65535);
  if (!settings.Is("pixel_size", "native", true))
    options.pixel_size = settings.Real("pixel_size", 1, 1e-12, 1e6);
  // The readers have one way with each of these.
  for (const auto& [key, value] : kFirstReadingChoices)
    settings.Choice<bool>(key, value, {{value, true}});
  return options;
}

bool ReadOptions::HasKey(std::string_view key) {
  static const Settings::Map kDefaults = [] {
    Settings settings({});
    Read(settings);
    return settings.Finish("").value();
  }();
  return kDefaults.contains(key);
}

}  // namespace weft
