// The encoded_region of RocksDB's write-ahead logs and manifests.
//
// After a bad checksum RocksDB's own reader skips the rest of a 32 KiB block, so it cannot tell a
// torn last write from damage that has acknowledged writes behind it. This reader finds every
// fragment that is intact. The format is that of RocksDB's db/log_format.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct LogPiece {
  enum class Kind : std::uint8_t {
    kRecord,  // A whole record.
    kStart,   // The intact beginning of a record whose end is missing.
    kRest,    // An intact later part of a record whose beginning is missing.
    kDamage,  // Bytes that pass no checksum, as they are in the file.
  };

  bool StartsARecord() const { return kind == Kind::kRecord || kind == Kind::kStart; }

  Kind kind = Kind::kRecord;
  std::size_t offset = 0;  // Where it starts in the file.
  std::string bytes;
};

// The pieces of a log, in order. An undamaged log has only whole records.
std::vector<LogPiece> SplitLog(std::string_view file);

// Adds a record to the end of an undamaged log.
void AppendToLog(std::string_view record, std::string& file);

// A record of a write-ahead log is a batch. Its header is the sequence number of its first
// operation, in 8 bytes, and the number of its operations, in 4.
inline constexpr std::size_t kBatchHeaderSize = 12;
std::uint64_t SequenceOf(std::string_view batch);

}  // namespace weft
