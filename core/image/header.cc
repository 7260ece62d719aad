#include "core/image/header.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <optional>

namespace weft {
namespace {

using std::string_view_literals::operator""sv;

// These read a big-endian and a little-endian number. Bytes past the end count as zeros.
std::uint32_t Big(std::string_view bytes, std::size_t at, int size) {
  std::uint32_t value = 0;
  for (int i = 0; i < size; ++i, ++at) {
    value = (value << 8) | (at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0);
  }
  return value;
}

std::uint32_t Little(std::string_view bytes, std::size_t at, int size) {
  std::uint32_t value = 0;
  for (int i = 0; i < size; ++i) value |= Big(bytes, at + i, 1) << (8 * i);
  return value;
}

std::string_view WithoutExifTag(std::string_view payload) {
  return payload.starts_with("Exif\0\0"sv) ? payload.substr(6) : payload;
}

std::optional<ImageHeader> ReadJpeg(std::string_view bytes) {
  constexpr unsigned kEndOfImage = 0xD9, kExif = 0xE1;
  ImageHeader header;
  for (std::size_t at = bytes.find('\xFF', 2); at < bytes.size(); at = bytes.find('\xFF', at)) {
    const unsigned marker = Big(bytes, ++at, 1);
    if (marker == kEndOfImage) return header;
    // Stuffed bytes, padding and restart markers have no length.
    if (marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) continue;
    const std::size_t length = std::max(Big(bytes, ++at, 2), 2U);
    if (at + length > bytes.size()) break;
    const std::string_view payload = bytes.substr(at + 2, length - 2);
    // Markers C0 to CF start a frame, except for C4, C8 and CC.
    const bool frame =
        (marker & 0xF0) == 0xC0 && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (frame && header.width == 0) {
      header.bits = static_cast<int>(Big(payload, 0, 1));
      header.height = Big(payload, 1, 2);
      header.width = Big(payload, 3, 2);
    }
    if (marker == kExif && header.exif.empty() && payload.starts_with("Exif"))
      header.exif = WithoutExifTag(payload);
    at += length;
  }
  return std::nullopt;
}

std::optional<ImageHeader> ReadPng(std::string_view bytes) {
  ImageHeader header{.width = Big(bytes, 16, 4),
                     .height = Big(bytes, 20, 4),
                     .bits = static_cast<int>(Big(bytes, 24, 1))};
  const bool grey = Big(bytes, 25, 1) == 0;
  // Chunks follow the 8-byte signature. Each has a length, a type and a checksum of 4 bytes each.
  for (std::size_t at = 8; at + 12 <= bytes.size(); at += 12 + std::size_t{Big(bytes, at, 4)}) {
    const std::string_view type = bytes.substr(at + 4, 4),
                           payload = bytes.substr(at + 8, Big(bytes, at, 4));
    if (type == "IEND") return header;
    if (type == "eXIf") header.exif = WithoutExifTag(payload);
    if (type == "tRNS" && grey) header.transparent_grey = static_cast<int>(Big(payload, 0, 2));
    if (type == "acTL") header.animated = Big(payload, 0, 4) > 1;
  }
  return std::nullopt;
}

std::optional<ImageHeader> ReadWebp(std::string_view bytes) {
  if (bytes.size() < 8 + std::size_t{Little(bytes, 4, 4)}) return std::nullopt;
  ImageHeader header;
  for (std::size_t at = 12; at + 8 <= bytes.size();) {
    const std::string_view type = bytes.substr(at, 4),
                           payload = bytes.substr(at + 8, Little(bytes, at + 4, 4));
    if (type == "EXIF") header.exif = WithoutExifTag(payload);
    if (type == "ANIM") header.animated = true;
    if (header.width == 0 && type == "VP8X") {
      header.width = Little(payload, 4, 3) + 1;
      header.height = Little(payload, 7, 3) + 1;
    } else if (header.width == 0 && type == "VP8L") {
      header.width = (Little(payload, 1, 4) & 0x3FFF) + 1;
      header.height = ((Little(payload, 1, 4) >> 14) & 0x3FFF) + 1;
    } else if (header.width == 0 && type == "VP8 ") {
      header.width = Little(payload, 6, 2) & 0x3FFF;
      header.height = Little(payload, 8, 2) & 0x3FFF;
    }
    at += 8 + payload.size() + (payload.size() % 2);
  }
  return header;
}

ImageHeader ReadBmp(std::string_view bytes) {
  constexpr unsigned kOs2HeaderSize = 12;
  if (Little(bytes, 14, 4) == kOs2HeaderSize)
    return {.width = Little(bytes, 18, 2), .height = Little(bytes, 20, 2)};
  // A negative height means that rows are stored from the top.
  return {.width = Little(bytes, 18, 4),
          .height = std::abs(std::int64_t{static_cast<std::int32_t>(Little(bytes, 22, 4))})};
}

std::optional<ImageHeader> ReadPnm(std::string_view bytes) {
  const bool bitmap = bytes[1] == '1' || bytes[1] == '4';
  std::array<int, 3> numbers{};
  std::size_t at = 2;
  for (int i = 0; i < (bitmap ? 2 : 3); ++i) {
    while (at < bytes.size() && std::isdigit(static_cast<unsigned char>(bytes[at])) == 0) {
      at = bytes[at] == '#' ? bytes.find_first_of("\r\n", at) : at + 1;
    }
    if (at >= bytes.size()) return std::nullopt;
    at = std::from_chars(&bytes[at], bytes.end(), numbers[i]).ptr - bytes.data();
  }
  // OpenCV stretches 8-bit text files to 255 itself, and no others.
  const bool stretched = bytes[1] <= '3' && numbers[2] <= 255;
  return ImageHeader{
      .width = numbers[0], .height = numbers[1], .max_value = stretched ? 0 : numbers[2]};
}

}  // namespace

int ExifOrientation(std::string_view tiff) {
  constexpr unsigned kOrientationTag = 274, kBigTiff = 43, kMostTags = 4096;
  const bool little = tiff.starts_with("II");
  if (!little && !tiff.starts_with("MM")) return 1;
  const auto number = [&](std::uint64_t at, std::uint64_t size) -> std::uint64_t {
    const auto read = little ? Little : Big;
    if (size < 8) return read(tiff, at, static_cast<int>(size));
    return (std::uint64_t{read(tiff, at + (little ? 4 : 0), 4)} << 32) |
           read(tiff, at + (little ? 0 : 4), 4);
  };
  const std::uint64_t word = number(2, 2) == kBigTiff ? 8 : 4, count_size = word == 8 ? 8 : 2,
                      directory = number(word, word);
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(number(directory, count_size), kMostTags);
       ++i) {
    const std::uint64_t entry = directory + count_size + (i * (4 + (2 * word))),
                        value = number(entry + 4 + word, 2);
    if (number(entry, 2) == kOrientationTag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return 1;
}

absl::StatusOr<ImageHeader> ReadHeader(ImageFormat format, std::string_view bytes) {
  std::optional<ImageHeader> header;
  switch (format) {
    case ImageFormat::kJpeg: header = ReadJpeg(bytes); break;
    case ImageFormat::kPng: header = ReadPng(bytes); break;
    case ImageFormat::kWebp: header = ReadWebp(bytes); break;
    case ImageFormat::kBmp: header = ReadBmp(bytes); break;
    default: header = ReadPnm(bytes);
  }
  if (!header) return InvalidArgument("the file is truncated: it ends before its image does");
  if (header->width == 0 || header->height == 0)
    return InvalidArgument("the file is truncated or damaged: its header gives no size");
  return *header;
}

}  // namespace weft
