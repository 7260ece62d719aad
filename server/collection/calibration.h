// What a collection's first images decide for all the later ones.
#pragma once

#include <string>

#include "core/image/scale.h"
#include "server/store/records.h"

namespace weft {

struct Calibration {
  // What has been decided for this collection so far.
  static Calibration Of(const CollectionInfo& info) {
    const auto range = info.recipe.parameters.find("value_range");
    const bool open = range == info.recipe.parameters.end() || range->second == "auto";
    return {.value_range = open ? "" : range->second, .pixel_size = info.pixel_size};
  }

  // What these deep images call for, if there are any.
  static Calibration For(const RangeEvidence& evidence) {
    return {.value_range = evidence.empty() ? "" : evidence.Choose().ToText()};
  }

  // Whether this decides anything that `decided` leaves open.
  bool AddsTo(const Calibration& decided) const {
    return (!value_range.empty() && decided.value_range.empty()) ||
           (pixel_size > 0 && decided.pixel_size == 0);
  }

  // Fills in what is still open. The first decision is the one that counts.
  void ApplyTo(CollectionInfo& info) const {
    if (!value_range.empty() && Of(info).value_range.empty())
      info.recipe.parameters["value_range"] = value_range;
    if (info.pixel_size == 0) info.pixel_size = pixel_size;
  }

  std::string value_range;  // As the setting is written. An empty one decides nothing.
  double pixel_size = 0;    // In metres. 0 decides nothing.
};

}  // namespace weft
