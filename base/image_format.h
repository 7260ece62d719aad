// Tells an image's format from its first bytes. The client and the server must agree on this.
#pragma once

#include <array>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

enum class ImageFormat : std::uint8_t { kJpeg, kPng, kWebp, kBmp, kPnm, kTiff, kJpeg2000 };

// SniffImageFormat looks at no more than this many bytes.
inline constexpr std::size_t kImageMagicBytes = 12;

// Returns the format of a file that starts with `bytes`, or nothing if Weft does not read it.
inline std::optional<ImageFormat> SniffImageFormat(std::string_view bytes) {
  using std::string_view_literals::operator""sv;
  if (bytes.starts_with("\xFF\xD8\xFF")) return ImageFormat::kJpeg;
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) return ImageFormat::kPng;
  for (const std::string_view magic : std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (bytes.starts_with(magic)) return ImageFormat::kTiff;
  }
  if (bytes.starts_with("\0\0\0\x0CjP  "sv) || bytes.starts_with("\xFF\x4F\xFF\x51")) {
    return ImageFormat::kJpeg2000;
  }
  if (bytes.size() < kImageMagicBytes) return std::nullopt;
  if (bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP") return ImageFormat::kWebp;
  if (bytes.starts_with("BM") && bytes.substr(6, 4) == "\0\0\0\0"sv) return ImageFormat::kBmp;
  if (bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
      std::isspace(static_cast<unsigned char>(bytes[2])) != 0) {
    return ImageFormat::kPnm;
  }
  return std::nullopt;
}

}  // namespace weft
