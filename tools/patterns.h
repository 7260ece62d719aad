// Procedural textures, for trying Weft without any images at hand.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace weft {

std::vector<std::string_view> PatternNames();

// An 8-bit colour picture of one of PatternNames(), at an angle and a phase that follow from
// `seed`.
cv::Mat DrawPattern(std::string_view name, cv::Size size, std::uint64_t seed);

}  // namespace weft
