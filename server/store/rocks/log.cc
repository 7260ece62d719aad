#include "server/store/rocks/log.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include <rocksdb/file_checksum.h>

namespace weft {
namespace {

// A record is cut into fragments so that none crosses the edge of a block. Each has a header of its
// checksum in 4 bytes, its length in 2, and its type in 1.
constexpr std::size_t kBlockSize = 32768, kLengthAt = 4, kTypeAt = 6, kHeaderSize = 7;
constexpr char kFull = 1, kFirst = 2, kMiddle = 3, kLast = 4;

template <typename Number>
Number NumberAt(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, bytes.data() + offset, std::min(sizeof number, bytes.size() - offset));
  return number;
}

std::uint32_t ChecksumOf(std::string_view type_and_payload) {
  const auto crc = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  crc->Update(type_and_payload.data(), type_and_payload.size());
  crc->Finalize();
  // RocksDB turns and offsets each stored CRC, so that a log within a record does not look whole.
  constexpr std::uint32_t kMaskOffset = 0xA282EAD8;
  return std::rotr(be32toh(NumberAt<std::uint32_t>(crc->GetChecksum(), 0)), 15) + kMaskOffset;
}

std::size_t RoomInBlock(std::size_t offset) { return kBlockSize - (offset % kBlockSize); }

// The payload of the fragment at `offset`, if there is an intact one.
std::optional<std::string_view> PayloadAt(std::string_view file, std::size_t offset) {
  const std::string_view rest = file.substr(offset, RoomInBlock(offset));
  if (rest.size() < kHeaderSize || rest[kTypeAt] < kFull || rest[kTypeAt] > kLast)
    return std::nullopt;
  const std::size_t length = NumberAt<std::uint16_t>(rest, kLengthAt);
  if (length > rest.size() - kHeaderSize ||
      ChecksumOf(rest.substr(kTypeAt, 1 + length)) != NumberAt<std::uint32_t>(rest, 0))
    return std::nullopt;
  return rest.substr(kHeaderSize, length);
}

}  // namespace

std::vector<LogPiece> SplitLog(std::string_view file) {
  using Kind = LogPiece::Kind;
  std::vector<LogPiece> pieces;
  bool within_record = false;  // Whether the last piece waits for another fragment.
  for (std::size_t offset = 0; offset < file.size();) {
    if (RoomInBlock(offset) < kHeaderSize) {  // The writer pads what is too small for a header.
      offset += RoomInBlock(offset);
      continue;
    }
    const std::optional<std::string_view> payload = PayloadAt(file, offset);
    if (!payload) {
      if (pieces.empty() || pieces.back().kind != Kind::kDamage)
        pieces.push_back({.kind = Kind::kDamage, .offset = offset});
      pieces.back().bytes += file[offset++];
      within_record = false;
      continue;
    }
    const char type = file[offset + kTypeAt];
    const bool starts = type == kFull || type == kFirst;
    if (starts || !within_record)
      pieces.push_back({.kind = starts ? Kind::kStart : Kind::kRest, .offset = offset});
    pieces.back().bytes += *payload;
    within_record = type == kFirst || type == kMiddle;
    if (!within_record && pieces.back().kind == Kind::kStart) pieces.back().kind = Kind::kRecord;
    offset += kHeaderSize + payload->size();
  }
  return pieces;
}

void AppendToLog(std::string_view record, std::string& file) {
  for (bool first = true; first || !record.empty(); first = false) {
    if (RoomInBlock(file.size()) < kHeaderSize) file.append(RoomInBlock(file.size()), '\0');
    const std::string_view payload = record.substr(0, RoomInBlock(file.size()) - kHeaderSize);
    record.remove_prefix(payload.size());
    const char type = record.empty() ? (first ? kFull : kLast) : (first ? kFirst : kMiddle);
    const std::string typed = type + std::string(payload);
    const std::uint32_t checksum = ChecksumOf(typed);
    const auto length = static_cast<std::uint16_t>(payload.size());
    file.append(reinterpret_cast<const char*>(&checksum), sizeof checksum)
        .append(reinterpret_cast<const char*>(&length), sizeof length)
        .append(typed);
  }
}

std::uint64_t SequenceOf(std::string_view batch) { return NumberAt<std::uint64_t>(batch, 0); }

}  // namespace weft
