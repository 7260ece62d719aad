// The default signature: one Gaussian over log-tensor features at four scales, which do not change
// under rotation or mirroring, and one over colour. docs/signatures.md has the formulas.
#pragma once

#include "core/signature/extractor.h"

namespace weft {

std::unique_ptr<Extractor> MakeMultiscale(Settings& settings);

}  // namespace weft
