#include "core/signature/family.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/signature/registry.h"

namespace weft {
namespace {

absl::Status CheckSize(const Raster& raster, std::string_view preset, const MinimumSize& minimum) {
  if (raster.pixels.empty()) {
    return InvalidArgument("there are no valid pixels, and {} needs {}", preset,
                           minimum.side * minimum.side);
  }
  const std::string way_out = minimum.way_out.empty() ? "" : fmt::format("; {}", minimum.way_out);
  if (std::min(raster.width(), raster.height()) < minimum.side) {
    return InvalidArgument(
        "{0} x {1} is too small for {2}, which needs {3} x {3} ({4} valid pixels){5}",
        raster.width(), raster.height(), preset, minimum.side, minimum.side * minimum.side,
        way_out);
  }
  if (const std::int64_t valid = ValidPixels(raster); valid < minimum.side * minimum.side) {
    return InvalidArgument("{} valid pixels are too few for {}, which needs {}{}", valid, preset,
                           minimum.side * minimum.side, way_out);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const Preset& preset : PresetRegistry::Global().All()) {
    if (std::ranges::count(names, preset.name) == 0) names.push_back(preset.name);
  }
  return names;
}

SignatureFamily::SignatureFamily(Recipe recipe, ReadOptions reading,
                                 std::shared_ptr<const Extractor> extractor)
    : parts_(std::make_shared<Parts>(
          Parts{std::move(recipe), std::move(reading), std::move(extractor)})) {}

absl::StatusOr<SignatureFamily> SignatureFamily::Create(const Recipe& request) {
  return PresetRegistry::Global().Find(request);
}

absl::StatusOr<Signature> SignatureFamily::Extract(const Raster& raster) const {
  const Raster trimmed = Trim(raster);
  WEFT_RETURN_IF_ERROR(CheckSize(trimmed, recipe().preset, parts_->extractor->minimum_size()));
  WEFT_ASSIGN_OR_RETURN(const std::vector<float> parameters, parts_->extractor->Fit(trimmed));
  return space().FromParameters(parameters);
}

}  // namespace weft
