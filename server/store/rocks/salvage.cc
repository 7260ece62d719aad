#include "server/store/rocks/salvage.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <utility>

#include <google/protobuf/io/coded_stream.h>

#include "server/store/codec.h"
#include "server/store/rocks/keys.h"

namespace weft {
namespace {

// One step of a batch, as RocksDB's db/write_batch.cc lays it out: a tag, and then one or two
// strings that each follow their length. RocksDB's parser cannot start in the middle of a batch.
struct Operation {
  static constexpr char kDelete = 0, kPut = 1, kMerge = 2, kNote = 3;

  char tag = kPut;
  std::string key, value;
};

bool TakeString(std::string_view& bytes, std::string& into) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  int size = 0;
  if (!stream.ReadVarintSizeAsInt(&size) || !stream.ReadString(&into, size)) return false;
  bytes.remove_prefix(stream.CurrentPosition());
  return true;
}

// As many whole operations as `bytes` start with.
std::vector<Operation> OperationsOf(std::string_view bytes) {
  std::vector<Operation> operations;
  while (!bytes.empty() && bytes[0] >= Operation::kDelete && bytes[0] <= Operation::kNote) {
    Operation next{.tag = bytes[0]};
    bytes.remove_prefix(1);
    const bool has_value = next.tag == Operation::kPut || next.tag == Operation::kMerge;
    if (!TakeString(bytes, next.key) || (has_value && !TakeString(bytes, next.value))) break;
    operations.push_back(std::move(next));
  }
  return operations;
}

// The keys of collections' contents that can be made out in any bytes, by their operation's offset.
std::map<std::size_t, keys::Parts> KeysIn(std::string_view bytes) {
  std::map<std::size_t, keys::Parts> found;
  for (std::size_t at = bytes.find("g/"); at != std::string_view::npos;
       at = bytes.find("g/", at + 1)) {
    // The key follows a tag, and a length of one or two bytes.
    for (std::size_t back = 2; back <= std::min<std::size_t>(3, at); ++back) {
      const char tag = bytes[at - back];
      std::string_view rest = bytes.substr(at - back + 1);
      std::string key;
      if ((tag != Operation::kPut && tag != Operation::kDelete) || !TakeString(rest, key)) continue;
      if (auto parts = keys::Parts::Of(key)) found[at - back] = *std::move(parts);
    }
  }
  return found;
}

bool IsAttachment(const Operation& operation) {
  const auto parts = keys::Parts::Of(operation.key);
  return parts && (parts->kind == keys::kThumbnail || parts->kind == keys::kOriginal ||
                   parts->kind == keys::kRegion);
}

// What can be trusted of a part of a batch: its notes, and each item that is put with all of its
// attachments. Removals are left out, since half of a scene's would leave half a scene.
std::vector<Operation> WholeItemsOf(const LogPiece& part) {
  std::size_t start = kBatchHeaderSize;
  if (part.kind == LogPiece::Kind::kRest) {
    const auto found = KeysIn(part.bytes);
    const auto first = std::ranges::find_if(found, [](const auto& key) {
      return key.second.kind == keys::kItem || key.second.kind == keys::kChange;
    });
    start = first == found.end() ? part.bytes.size() : first->first;
  }
  std::vector<Operation> operations =
      OperationsOf(std::string_view(part.bytes).substr(std::min(start, part.bytes.size())));
  // An item is known to be whole only if something else follows it.
  while (!operations.empty() && IsAttachment(operations.back())) operations.pop_back();
  if (!operations.empty() && operations.back().tag != Operation::kNote) operations.pop_back();
  std::erase_if(operations, [](const Operation& one) { return one.tag == Operation::kDelete; });
  return operations;
}

// Builds the one batch that stands for everything after the first damage.
class Rescue {
 public:
  // `before` is the store as it was up to the damage.
  explicit Rescue(const RocksInstance& before) : before_(before) {}

  absl::Status Add(const LogPiece& piece) {
    using Kind = LogPiece::Kind;
    if (piece.kind == Kind::kRecord)
      return Apply(OperationsOf(std::string_view(piece.bytes).substr(kBatchHeaderSize)));
    for (const auto& [offset, key] : KeysIn(piece.bytes)) {
      if (key.kind == keys::kItem) Suspect({key.generation, key.name});
      if (key.kind == keys::kChange && key.name.size() > keys::kRevisionDigits)
        Suspect({key.generation, key.name.substr(keys::kRevisionDigits)});
    }
    if (piece.kind != Kind::kDamage) return Apply(WholeItemsOf(piece));
    damaged_bytes_ += piece.bytes.size();
    return absl::OkStatus();
  }

  // A batch names each item twice, in its record and in its note of changes, so an item that was
  // rescued from one part of a damaged batch may be named again in another.
  void EndBatch() { rescued_from_batch_.clear(); }

  absl::StatusOr<std::string> FinishBatch() {
    WEFT_RETURN_IF_ERROR(before_.Scan(keys::kCollections, "", [&](auto name, auto record) {
      NameGeneration(name, record);
      return true;
    }));
    // The write that counted a generation may be lost, and none may ever be used twice.
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t counted, before_.GetCounter(keys::kGenerations));
    AddToCounter(batch_, keys::kGenerations, std::max(generations_, counted) - counted);
    std::string record = batch_.Data();
    const std::uint64_t sequence = before_.raw().GetLatestSequenceNumber() + 1;
    std::memcpy(record.data(), &sequence, sizeof sequence);
    return record;
  }

  std::vector<std::string> Account() const {
    const auto is_named = [&](const auto& item) { return names_.contains(item.first.first); };
    std::vector<std::string> lines{
        fmt::format("{} bytes of the log are damaged; {} items that were written after the first "
                    "of them are kept",
                    damaged_bytes_, std::ranges::count_if(content_hashes_, is_named))};
    for (const ItemKey& item : suspects_) lines.push_back("lost a write to " + Describe(item));
    for (const ItemKey& item : without_pictures_)
      lines.push_back("lost the thumbnail and the original of " + Describe(item));
    for (const auto& item : content_hashes_) {
      if (!is_named(item)) lines.push_back("lost " + Describe(item.first));
    }
    lines.emplace_back(
        "other writes in the damaged bytes cannot be named; repeat the last ingests, corrections "
        "and removals");
    return lines;
  }

 private:
  using ItemKey = std::pair<std::uint64_t, std::string>;  // A generation and an id.

  void Suspect(const ItemKey& item) {
    if (!rescued_from_batch_.contains(item)) suspects_.insert(item);
  }

  void NameGeneration(std::string_view name, std::string_view record) {
    if (const auto collection = DecodeCollection(name, record); collection.ok()) {
      names_[collection->generation] = name;
      generations_ = std::max(generations_, collection->generation + 1);
    }
  }

  std::string Describe(const ItemKey& item) const {
    const auto name = names_.find(item.first);
    return fmt::format("item '{}' of {}", item.second,
                       name == names_.end() ? "a collection whose own record is lost"
                                            : "collection '" + name->second + "'");
  }

  absl::Status Apply(std::vector<Operation> operations) {
    for (std::size_t i = 0; i < operations.size(); ++i) {
      Operation& one = operations[i];
      if (one.tag == Operation::kNote) {
        const std::size_t end = one.key.find('\0');
        one = {.key = keys::Collection(one.key.substr(0, end)), .value = one.key.substr(end + 1)};
      }
      if (one.tag == Operation::kPut && one.key.starts_with(keys::kCollections))
        NameGeneration(one.key.substr(keys::kCollections.size()), one.value);
      if (const auto key = keys::Parts::Of(one.key); key && key->kind == keys::kItem) {
        const bool attached = i + 1 < operations.size() && IsAttachment(operations[i + 1]);
        WEFT_RETURN_IF_ERROR(CheckItem(*key, attached, one));
      }
      if (one.tag == Operation::kPut) batch_.Put(one.key, one.value);
      if (one.tag == Operation::kDelete) batch_.Delete(one.key);
      if (one.tag == Operation::kMerge && one.key != keys::kGenerations)
        batch_.Merge(one.key, one.value);
    }
    return absl::OkStatus();
  }

  // A correction holds its item's whole record, but not its pictures. If the write that stored
  // those is lost, the record is kept without them, so that it is not paired with another image's.
  absl::Status CheckItem(keys::Parts key, bool attached, Operation& write) {
    const ItemKey item{key.generation, key.name};
    generations_ = std::max(generations_, key.generation + 1);
    suspects_.erase(item);
    without_pictures_.erase(item);
    rescued_from_batch_.insert(item);
    if (write.tag == Operation::kDelete) {
      content_hashes_.erase(item);
      return absl::OkStatus();
    }
    WEFT_ASSIGN_OR_RETURN(ItemRecord record, DecodeItem(key.name, write.value));
    if (!attached && !content_hashes_.contains(item)) {
      WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, before_.Get(write.key));
      WEFT_ASSIGN_OR_RETURN(const ItemRecord earlier, DecodeItem(key.name, bytes.value_or("")));
      content_hashes_[item] = earlier.content_hash;
    }
    if (!attached && content_hashes_[item] != record.content_hash) {
      record.content_hash = kLostContent;
      write.value = Encode(record, record.version);
      for (const char kind : {keys::kThumbnail, keys::kOriginal, keys::kRegion}) {
        key.kind = kind;
        batch_.Delete(key.Key());
      }
      without_pictures_.insert(item);
    }
    content_hashes_[item] = record.content_hash;
    return absl::OkStatus();
  }

  const RocksInstance& before_;
  rocksdb::WriteBatch batch_;
  std::size_t damaged_bytes_ = 0;
  std::uint64_t generations_ = 0;                  // One more than the highest that was seen.
  std::map<std::uint64_t, std::string> names_;     // Of the collections, by generation.
  std::map<ItemKey, std::string> content_hashes_;  // Of the items that were rescued.
  std::set<ItemKey> suspects_;  // Named in a damaged batch, and not written whole since.
  std::set<ItemKey> rescued_from_batch_, without_pictures_;
};

}  // namespace

// No name has a NUL.
void NoteCollection(std::string_view name, std::string_view record, rocksdb::WriteBatch& batch) {
  batch.PutLogData(std::string(name).append(1, '\0').append(record));
}

absl::StatusOr<std::vector<std::string>> Salvage(const std::vector<LogFile>& logs,
                                                 Inspection& inspection) {
  Rescue rescue(*inspection.read_only);
  bool past_damage = false;
  for (const LogFile& log : logs) {
    for (const LogPiece& piece : log.pieces) {
      past_damage = past_damage || piece.kind != LogPiece::Kind::kRecord;
      if (past_damage) WEFT_RETURN_IF_ERROR(rescue.Add(piece));
      if (piece.kind == LogPiece::Kind::kRecord) rescue.EndBatch();
    }
  }
  WEFT_ASSIGN_OR_RETURN(const std::string batch, rescue.FinishBatch());
  // Only the newest log is sure to be replayed.
  AppendToLog(batch, inspection.stand_ins[logs.back().name]);
  return rescue.Account();
}

}  // namespace weft
