// Where collections live. tests/server/store_contract_test.cc holds every store to this contract.
//
// Callers rely only on a conditional put, atomicity for one item, filters as data, and a revision.
// Every method is thread-safe. A write that succeeds is durable, and visible to every later call.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "core/progress.h"
#include "core/search/index.h"
#include "core/signature/family.h"
#include "server/store/sent_fields.h"
#include "server/trouble.h"

namespace weft {

struct CollectionInfo {
  std::string name;
  Recipe recipe;  // Resolved.
  bool keep_originals = false;
  double pixel_size = 0;  // In metres: that of the first item to have one.
};

// What a collection's first images decide. Empty and 0 decide nothing.
struct Settlement {
  static Settlement Of(const CollectionInfo& info);

  // Fills in what is still open. Returns whether anything was.
  absl::StatusOr<bool> ApplyTo(CollectionInfo& info, SignatureFamily& family) const;

  std::string value_range;
  double pixel_size = 0;
};

// A large image whose tiles or regions are items. Their ids start with its own and "#".
struct SceneRecord {
  std::string id;
  std::string content_hash;
  int width = 0;
  int height = 0;
  std::string overview;
};

// Differs between any two states of an item. The store assigns it.
using ItemVersion = std::uint64_t;
inline constexpr ItemVersion kAbsent = 0;
// Random, so that an item that is deleted and stored again does not repeat a version.
ItemVersion NewVersion();

struct ItemRecord {
  Item item;
  std::string content_hash;
  int width = 0;
  int height = 0;
  std::vector<float> parameters;  // Of its signature.
  SentFields sent;
  ItemVersion version = kAbsent;
};

// The content hash of an item whose pictures a salvage could not keep. Any ingest may replace it.
inline constexpr std::string_view kLostContent = "lost";

// Proof that a call has been carried out, which is stored in the same atomic write as its effect.
// A retry of the call finds it, and gives its answer again.
struct Receipt {
  // Longer than any client goes on retrying.
  static constexpr std::chrono::hours kLifetime{24};

  std::string key;  // Empty if the caller wants no receipt.
  std::string answer;
};

enum class Attachment : std::uint8_t { kThumbnail, kOriginal, kFraming };

struct ItemWrite {
  enum class Kind : std::uint8_t { kPut, kPutKeepingAttachments, kRemove };

  Kind kind = Kind::kPut;
  // The write is ABORTED unless the stored item still has `record.version`.
  ItemRecord record;
  std::string thumbnail;
  std::string original;  // Empty if it is not kept.
  std::string framing;   // The original's region and pixel size, if it has them.
  Receipt receipt;
};

// A page ends at either limit, and has at least one item if there is any.
struct PageSize {
  std::size_t items = 0;
  std::size_t bytes = 0;
};

// Finds a collection's items by their signatures.
class CandidateSource {
 public:
  virtual ~CandidateSource() = default;

  // The result may point into this source, which must outlive it.
  virtual absl::StatusOr<SearchResult> Nearest(const Signature& query,
                                               const SearchOptions& options) const = 0;

  // Every item in memory, for training and evaluation. Valid while this source lives. Its revision
  // rises with each write, and is kept over a restart.
  virtual absl::StatusOr<IndexSnapshot> Snapshot() const = 0;
};

// One generation of a collection. Once that is dropped, reads and writes fail with NOT_FOUND, even
// if the name has been used again.
class ItemStore {
 public:
  virtual ~ItemStore() = default;

  virtual CollectionInfo info() const = 0;
  // Its space lives as long as this store.
  virtual SignatureFamily family() const = 0;
  // Records each part of `settlement` that the collection has no value for yet.
  virtual absl::Status Settle(const Settlement& settlement) = 0;
  virtual const CandidateSource& candidates() const = 0;
  virtual absl::StatusOr<std::size_t> Count() const = 0;
  // The empty label included.
  virtual absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const = 0;

  // One an id.
  virtual absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const = 0;
  absl::StatusOr<std::optional<ItemRecord>> Get(std::string_view id) const {
    WEFT_ASSIGN_OR_RETURN(auto records, GetMany(std::array{std::string(id)}));
    return std::move(records.front());
  }
  // Empty if there is none.
  virtual absl::StatusOr<std::string> GetAttachment(std::string_view id,
                                                    Attachment which) const = 0;

  // Up to `limit` accepted items whose ids sort after `after`, in byte order.
  virtual absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                                       const Filter& filter) const = 0;

  // The items after `after` with their attachments, each as it was at one moment.
  virtual absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                           PageSize size) const = 0;

  // One status a write. Each write is atomic, and they share syncs. Of several writes to one id,
  // at most the first succeeds.
  virtual std::vector<absl::Status> Write(std::vector<ItemWrite> writes) = 0;

  virtual absl::StatusOr<std::optional<SceneRecord>> GetScene(std::string_view id) const = 0;
  virtual absl::StatusOr<std::vector<SceneRecord>> ListScenes(std::string_view after,
                                                              std::size_t limit) const = 0;
  // Waits until nobody else holds this for the same scene. Keeps its ingest and its removal apart.
  virtual absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) = 0;
  virtual absl::Status PutScene(const SceneRecord& scene) = 0;
  // Removes the scene and all its items at once, and returns how many those were. That number, as
  // text, is the answer of its receipt.
  virtual absl::StatusOr<std::size_t> RemoveScene(std::string_view id,
                                                  const std::string& receipt_key) = 0;

  // Data that can be rebuilt from the items, such as a trained classifier. Empty if there is none.
  virtual absl::StatusOr<std::string> GetDerived(std::string_view name) const = 0;
  virtual absl::Status PutDerived(std::string_view name, std::string_view data) = 0;
};

struct BackupInfo {
  std::uint32_t id = 0;
  std::time_t time = 0;
  std::uint64_t bytes = 0;
  absl::Status damage;  // Only Backups::Verify looks for any.
};

struct RestoreJob {
  // The answer of its receipt holds the names of the collections that it made.
  static std::string AnswerOf(const std::vector<std::string>& names);
  static std::vector<std::string> NamesIn(const std::string& answer);

  std::uint32_t backup = 0;  // 0 is the newest.
  std::string collection;    // Empty for all.
  std::string new_name;      // Empty to keep the collection's own.
  std::string receipt_key;
};

class Backups {
 public:
  virtual ~Backups() = default;

  // Backs up every collection at one moment, while writes go on, and succeeds only if the backup
  // can be restored. If `keep` is not 0, it then deletes all but that many of the newest. If a
  // backup was made under `receipt_key`, it returns that one instead.
  virtual absl::StatusOr<BackupInfo> Create(std::uint32_t keep, const std::string& receipt_key,
                                            const std::function<bool()>& cancelled) = 0;
  // Oldest first.
  virtual absl::StatusOr<std::vector<BackupInfo>> List() = 0;
  // Reads all of one backup, or of each if `id` is 0, and says what damage it has.
  virtual absl::StatusOr<std::vector<BackupInfo>> Verify(std::uint32_t id, Progress& progress) = 0;
  // Copies collections into the store, all or none, and returns their names there.
  virtual absl::StatusOr<std::vector<std::string>> Restore(const RestoreJob& job,
                                                           Progress& progress) = 0;
};

class Store {
 public:
  virtual ~Store() = default;

  // ALREADY_EXISTS if the name is taken.
  virtual absl::StatusOr<std::shared_ptr<ItemStore>> Create(const CollectionInfo& info,
                                                            const Receipt& receipt) = 0;
  // NOT_FOUND if there is no such collection, as with Drop.
  virtual absl::StatusOr<std::shared_ptr<ItemStore>> Open(std::string_view name) const = 0;
  // In order, and with those that are too damaged to open.
  virtual absl::StatusOr<std::vector<std::string>> Names() const = 0;
  // Atomic. It works on a damaged collection too.
  virtual absl::Status Drop(std::string_view name, const Receipt& receipt) = 0;

  // The answer of the receipt with this key, if there is one.
  virtual absl::StatusOr<std::optional<std::string>> FindReceipt(const std::string& key) const = 0;

  // Fails if searches cannot be answered, and otherwise gives whatever else is wrong.
  virtual absl::StatusOr<std::vector<Trouble>> CheckHealth() const = 0;
  // FAILED_PRECONDITION, with the way out, if this store makes none.
  virtual absl::StatusOr<Backups*> backups() = 0;
};

inline absl::Status NameIsTaken(std::string_view name) {
  return AlreadyExists("collection '{}' already exists; drop it or choose another name", name);
}
inline absl::Status ChangedMeanwhile(std::string_view id) {
  return Aborted("item '{}' was changed by another call at the same time; try again", id);
}
inline absl::Status WrittenTwice(std::string_view id) {
  return Aborted("item '{}' is written twice", id);
}
inline absl::Status NoSuchCollection(std::string_view name) {
  return NotFound("there is no collection '{}'; `weft collections` lists those that exist", name);
}

}  // namespace weft
