// The structure-tensor models of Rosu's thesis.
#pragma once

#include "core/signature/extractor.h"

namespace weft {

std::unique_ptr<Extractor> MakeLeGaussian(Settings& settings);

}  // namespace weft
