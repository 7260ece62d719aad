// A family that is made as a learned one would be: it loads a file, it can fail, and its signature
// is a plain vector of 1,024 dimensions. Nothing outside these two files knows of it.
#pragma once

#include <atomic>
#include <memory>

#include "core/signature/extractor.h"

namespace weft::test {

// Its key `table` names a file with one number in it, which scales every feature.
std::unique_ptr<Extractor> MakeTableFamily(Settings& settings);

struct TableFamilyCounts {
  std::atomic<int> loads, rows_derived, divergences;
};
inline TableFamilyCounts table_family_counts;

}  // namespace weft::test
