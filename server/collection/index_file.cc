#include "server/collection/index_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <rocksdb/env.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // The same hash, on the widest vectors that the machine has.
#endif

#include "server/store/codec.h"
#include "server/store/records.pb.h"
#include "server/store/rocks/instance.h"

namespace weft {
namespace {

// The file is the rows, the items, the sketches, and then the contents and their size. All but the
// last two are in pieces with a checksum each.
constexpr int kVersion = 1;  // Rises when this layout, or a space's derived floats, change.
constexpr std::size_t kItemsPerPiece = Slots::kBlock, kBytesPerPiece = 256 << 10;

using Contents = records::IndexContents;

template <typename T>
std::string_view BytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class Writer {
 public:
  Writer(rocksdb::WritableFile& file, std::stop_token stop) : file_(file), stop_(std::move(stop)) {}

  absl::Status Add(std::string_view bytes, Contents::Piece& piece) {
    if (stop_.stop_requested()) return Cancelled("the server is stopping");
    piece.set_offset(std::exchange(size_, size_ + bytes.size()));
    piece.set_size(bytes.size());
    piece.set_checksum(XXH3_64bits(bytes.data(), bytes.size()));
    return FromRocks(file_.Append(bytes));
  }

  absl::Status AddRows(std::span<const IndexEntry> entries, std::size_t row_size,
                       Contents& contents) {
    std::string rows;
    for (const IndexEntry& entry : entries) {
      rows += BytesOf(std::span(entry.row, row_size));
      if (rows.size() < kBytesPerPiece && &entry != &entries.back()) continue;
      WEFT_RETURN_IF_ERROR(Add(rows, *contents.add_rows()));
      rows.clear();
    }
    return absl::OkStatus();
  }

  absl::Status AddItems(std::span<const IndexEntry> entries, Contents& contents) {
    for (std::size_t start = 0; start < entries.size(); start += kItemsPerPiece) {
      std::vector<const Item*> items(std::min(kItemsPerPiece, entries.size() - start));
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = entries[start + i].item;
      WEFT_RETURN_IF_ERROR(Add(EncodeItems(items), *contents.add_items()));
    }
    return absl::OkStatus();
  }

  absl::Status AddSketches(const std::vector<SketchBatch>& batches, Contents& contents) {
    const Sketcher* last = nullptr;
    for (const SketchBatch& batch : batches) {
      Contents::Run& run = *contents.add_runs();
      run.set_end(batch.end);
      if (std::exchange(last, batch.sketcher.get()) != batch.sketcher.get())
        WEFT_RETURN_IF_ERROR(Add(last->ToBytes(), *run.mutable_basis()));
      WEFT_RETURN_IF_ERROR(Add(BytesOf<Slot>(batch.slots), *run.mutable_slots()));
      WEFT_RETURN_IF_ERROR(Add(BytesOf<std::int16_t>(batch.codes), *run.mutable_codes()));
      WEFT_RETURN_IF_ERROR(Add(BytesOf<Slot>(batch.loose), *run.mutable_loose()));
    }
    return absl::OkStatus();
  }

 private:
  rocksdb::WritableFile& file_;
  std::stop_token stop_;
  std::size_t size_ = 0;
};

struct Footer {
  std::uint64_t size, checksum;  // Of the contents.
};

class Reader {
 public:
  explicit Reader(int file) : file_(file) {}

  absl::StatusOr<Contents> ReadContents() const {
    const auto size = static_cast<std::uint64_t>(lseek(file_, 0, SEEK_END));
    Footer footer{};
    if (pread(file_, &footer, sizeof footer, static_cast<off_t>(size - sizeof footer)) !=
            sizeof footer ||
        footer.size > size)
      return Damaged();
    Contents::Piece piece;
    piece.set_offset(size - sizeof footer - footer.size);
    piece.set_size(footer.size);
    piece.set_checksum(footer.checksum);
    std::string bytes;
    Contents contents;
    if (!Read(piece, bytes) || !contents.ParseFromString(bytes)) return Damaged();
    return contents;
  }

  // Reads each piece on any core, and passes it on with its number. Rows are checked this way too,
  // and not through their mapping, so that only those in use become resident.
  bool ReadEach(const google::protobuf::RepeatedPtrField<Contents::Piece>& pieces,
                const std::function<bool(int, const std::string&)>& take) const {
    std::atomic<bool> whole = true;
    tbb::enumerable_thread_specific<std::string> buffers;
    tbb::parallel_for(0, pieces.size(), [&](int i) {
      if (!Read(pieces[i], buffers.local()) || !take(i, buffers.local())) whole = false;
    });
    return whole;
  }

  bool ReadSketches(const Contents& contents, const ModelSpace& space,
                    std::vector<SketchBatch>& batches) const {
    std::shared_ptr<const Sketcher> sketcher;
    return std::ranges::all_of(contents.runs(), [&](const Contents::Run& run) {
      if (std::string bytes; run.has_basis())
        sketcher = Read(run.basis(), bytes) ? Sketcher::FromBytes(space, bytes) : nullptr;
      SketchBatch& batch =
          batches.emplace_back(SketchBatch{.sketcher = sketcher, .end = run.end()});
      return sketcher != nullptr && Read(run.slots(), batch.slots) &&
             Read(run.codes(), batch.codes) && Read(run.loose(), batch.loose);
    });
  }

  static absl::Status Damaged() { return DataLoss("it is damaged"); }

 private:
  template <typename Container>
  bool Read(const Contents::Piece& piece, Container& into) const {
    into.resize(piece.size() / sizeof into[0]);
    const std::span bytes(reinterpret_cast<char*>(into.data()), into.size() * sizeof into[0]);
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count = pread(file_, &bytes[done], bytes.size() - done,
                                  static_cast<off_t>(piece.offset() + done));
      if (count <= 0) return false;
      done += count;
    }
    return XXH3_64bits(bytes.data(), bytes.size()) == piece.checksum();
  }

  int file_;
};

}  // namespace

absl::Status WriteIndexFile(const std::filesystem::path& path, const ModelSpace& space,
                            const IndexSnapshot& snapshot, const std::stop_token& stop) {
  std::unique_ptr<rocksdb::WritableFile> file;
  rocksdb::EnvOptions options;
  options.use_mmap_writes = false;
  WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::Env::Default()->NewWritableFile(path, &file, options)));
  const PackedIndex packed = snapshot.Packed();
  Contents contents;
  contents.set_version(kVersion);
  contents.set_count(packed.entries.size());
  contents.set_row_size(space.row_size());
  Writer writer(*file, stop);
  WEFT_RETURN_IF_ERROR(writer.AddRows(packed.entries, space.row_size(), contents));
  WEFT_RETURN_IF_ERROR(writer.AddItems(packed.entries, contents));
  WEFT_RETURN_IF_ERROR(writer.AddSketches(packed.sketches, contents));
  Contents::Piece last;
  WEFT_RETURN_IF_ERROR(writer.Add(contents.SerializeAsString(), last));
  const std::array footer{Footer{.size = last.size(), .checksum = last.checksum()}};
  WEFT_RETURN_IF_ERROR(FromRocks(file->Append(BytesOf<Footer>(footer))));
  WEFT_RETURN_IF_ERROR(FromRocks(file->Sync()));
  return FromRocks(file->Close());
}

absl::Status ReadIndexFile(const std::filesystem::path& path, const ModelSpace& space,
                           Index& index) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return NotFound("{}", std::generic_category().message(errno));
  const absl::Cleanup closer = [file] { close(file); };
  const Reader reader(file);
  WEFT_ASSIGN_OR_RETURN(const Contents contents, reader.ReadContents());
  if (contents.version() != kVersion || contents.row_size() != space.row_size())
    return FailedPrecondition("another version of Weft wrote it");
  std::vector<std::vector<Item>> items(contents.items_size());
  std::vector<SketchBatch> sketches;
  std::array<bool, 3> whole{};
  tbb::parallel_invoke(
      [&] {
        whole[0] = reader.ReadEach(contents.items(), [&](int i, const std::string& bytes) {
          return DecodeItems(bytes, items[i]);
        });
      },
      [&] { whole[1] = reader.ReadSketches(contents, space, sketches); },
      [&] {
        whole[2] = reader.ReadEach(contents.rows(), [](int, const std::string&) { return true; });
      });
  if (whole != std::array{true, true, true}) return Reader::Damaged();

  const std::size_t bytes =
      std::max<std::size_t>(contents.count() * space.row_size() * sizeof(float), 1);
  void* rows = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file, 0);
  if (rows == MAP_FAILED) return ResourceExhausted("{}", std::generic_category().message(errno));
  index.Adopt(
      std::move(items),
      {static_cast<const float*>(rows), [rows, bytes](const float*) { munmap(rows, bytes); }},
      std::move(sketches));
  return absl::OkStatus();
}

}  // namespace weft
