// The default signature: Gaussians over local features of texture at four scales, which do not
// change under rotation or mirroring, and over colour. docs/models.md has the formulas.
#pragma once

#include <memory>

#include "core/signature/extractor.h"

namespace weft {

std::unique_ptr<Extractor> MakeMultiscale(Settings& settings);
// This variant weighs colour more.
std::unique_ptr<Extractor> MakeMultiscaleColour(Settings& settings);
// This variant ignores colour, brightness and contrast.
std::unique_ptr<Extractor> MakeMultiscaleGrey(Settings& settings);

}  // namespace weft
