// Where records live. tests/server/store_contract_test.cc holds both stores to this contract.
//
// A store keeps records, and tells what has changed. All rules about signatures are above it, in
// server/collection. Every method is thread-safe. A write that succeeds is durable, and is visible
// to every later call.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/remedy.h"
#include "server/store/backups.h"
#include "server/store/records.h"
#include "server/store/search_support.h"
#include "server/trouble.h"

namespace weft {

// A page ends at either limit, and has at least one item if there is any.
struct PageSize {
  std::size_t items = 0;
  std::size_t bytes = 0;
};

struct Changes {
  Revision revision;  // Ask from this the next time.
  // The items that were written or removed, each once. It is empty if the store cannot tell, and
  // the caller must then read them all.
  std::optional<std::vector<std::string>> ids;
};

// The records of one collection. Once that is dropped, every call fails with NOT_FOUND, even if its
// name has been used again.
class ItemStore {
 public:
  virtual ~ItemStore() = default;

  // Returns one record for each id, or nothing where there is no such item.
  virtual absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const = 0;
  // Returns an empty string if there is none.
  virtual absl::StatusOr<std::string> GetAttachment(std::string_view id,
                                                    Attachment which) const = 0;
  // Returns up to `limit` accepted items whose ids sort after `after`, in byte order.
  virtual absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                                       const Filter& filter) const = 0;
  // Returns the items after `after` with their attachments, each as it was at one moment.
  virtual absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                           PageSize size) const = 0;
  // Counts the items with each label, the empty one included. It reads them all.
  virtual absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const = 0;

  // Returns one status for each write. Each write is atomic, and they share syncs. Of several
  // writes to one id, at most the first succeeds. Only a store with SketchTables calls `sketching`.
  virtual std::vector<absl::Status> Write(std::span<const ItemWrite> writes,
                                          const Sketching& sketching) = 0;
  // `since` is a revision that this method gave, or an empty one to learn only the current
  // revision.
  virtual absl::StatusOr<Changes> ChangesSince(const Revision& since) const = 0;

  // Returns an empty string if there is none.
  virtual absl::StatusOr<std::string> GetExtra(Extra kind, std::string_view name) const = 0;
  // Returns up to `limit` values whose names sort after `after`, by name.
  virtual absl::StatusOr<std::map<std::string, std::string>> ListExtras(
      Extra kind, std::string_view after, std::size_t limit) const = 0;
  virtual absl::Status PutExtra(Extra kind, std::string_view name, std::string_view value) = 0;

  // Waits until nobody else holds the same scene's lock, which lasts as long as the result does. It
  // keeps a scene's ingest and its removal apart.
  virtual absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) = 0;
  // Removes the scene and all its items at once, and returns their ids. Their number, as text, is
  // the answer of its receipt.
  virtual absl::StatusOr<std::vector<std::string>> RemoveScene(std::string_view id,
                                                               const std::string& receipt_key) = 0;
};

// A collection as a store has it.
struct StoredCollection {
  std::string name;
  std::uint64_t generation = 0;  // It tells collections of one name apart, and is never used twice.
  absl::StatusOr<std::shared_ptr<const CollectionInfo>> info;  // It fails if the record is damaged.
  std::shared_ptr<ItemStore> items;
  // Exactly one of these two is set, and it lives as long as `items` does.
  IndexFiles* index_files = nullptr;
  SketchTables* sketch_tables = nullptr;
  bool refit_is_due = false;  // Only Store::List sets it.
};

class Store {
 public:
  virtual ~Store() = default;

  // Starts the store's work in the background. It is left until the indexes have been loaded, so
  // that it takes no core from them.
  virtual void StartUpkeep() = 0;

  // ALREADY_EXISTS if the name is taken.
  virtual absl::Status Create(const CollectionInfo& info, const Receipt& receipt) = 0;
  // NOT_FOUND if there is no such collection, as with Update and Drop.
  virtual absl::StatusOr<StoredCollection> Find(std::string_view name) const = 0;
  // Returns every collection, in order of name.
  virtual absl::StatusOr<std::vector<StoredCollection>> List() const = 0;
  // Changes the collection's record as it then is, atomically, and returns the result.
  virtual absl::StatusOr<CollectionInfo> Update(
      const StoredCollection& collection, const std::function<void(CollectionInfo&)>& edit) = 0;
  // It is atomic, and works on a damaged collection too.
  virtual absl::Status Drop(std::string_view name, const Receipt& receipt) = 0;

  // Returns the answer of the receipt with this key, if there is one.
  virtual absl::StatusOr<std::optional<std::string>> FindReceipt(const std::string& key) const = 0;

  // Fails if searches cannot be answered, and otherwise gives whatever else is wrong.
  virtual absl::StatusOr<std::vector<Trouble>> CheckHealth() const = 0;
  // FAILED_PRECONDITION, with the way out, if this store makes none.
  virtual absl::StatusOr<Backups*> backups() = 0;
};

// The failures that every store words alike.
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
  return Advise(NotFound("there is no collection '{}'", name), remedy::kListCollections);
}

}  // namespace weft
