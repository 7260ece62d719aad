// A collection: its recipe and family, its calibration, its index and its classifiers, above the
// store that keeps its records.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/signature/family.h"
#include "server/collection/calibration.h"
#include "server/collection/classifiers.h"
#include "server/collection/collection_index.h"
#include "server/collection/shard_search.h"
#include "server/store/store.h"

namespace weft {

// Thread-safe. Once it is dropped, reads and writes fail with NOT_FOUND, even if its name has been
// used again. Get one from Collections.
class Collection {
 public:
  // Loads the family and the index. If it cannot, it says why in problem(). `store` must outlive
  // it.
  Collection(Store& store, StoredCollection stored);

  // These work on any collection, even one that has a problem.

  const std::string& name() const { return stored_.name; }
  std::uint64_t generation() const { return stored_.generation; }
  // Why this build cannot search it or add to it, such as a preset or a model that it lacks.
  const absl::Status& problem() const { return problem_; }
  // It holds only the name if the collection's own record is damaged.
  std::shared_ptr<const CollectionInfo> info() const;
  // For reading. Every write goes through the collection, so that its index sees it.
  const ItemStore& records() const { return *stored_.items; }
  absl::StatusOr<std::optional<ItemRecord>> Get(std::string_view id) const;
  absl::StatusOr<std::size_t> Count();
  absl::StatusOr<std::map<std::string, std::size_t>> CountLabels();
  absl::StatusOr<std::optional<SceneRecord>> GetScene(std::string_view id) const;
  absl::StatusOr<std::vector<SceneRecord>> ListScenes(std::string_view after,
                                                      std::size_t limit) const;
  // Whether each call to the store crosses a network.
  bool is_remote() const { return stored_.sketch_tables != nullptr; }

  // The rest need a collection that has no problem.

  // Its reading changes once, when the value range is calibrated. Its space never does.
  SignatureFamily family() const;
  const ModelSpace& space() const { return *space_; }

  // Records each part of `calibration` that is still open.
  absl::Status Calibrate(const Calibration& calibration);
  // Refuses pixels of a size whose textures cannot be compared with the collection's.
  absl::Status CheckPixelSize(double pixel_size) const;

  // As ItemStore's methods of the same names. Write also refuses values that are no signature.
  std::vector<absl::Status> Write(std::vector<ItemWrite> writes);
  absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id);
  absl::Status PutScene(const SceneRecord& scene);
  absl::StatusOr<std::size_t> RemoveScene(std::string_view id, const std::string& receipt_key = "");

  // The results of these three point into the collection's space, so it must outlive them.
  absl::StatusOr<SearchResult> Nearest(const Signature& query, const SearchOptions& options);
  // Returns every item in memory, for training and evaluation.
  absl::StatusOr<IndexSnapshot> Snapshot();
  // Returns a classifier that reflects every write acknowledged so far.
  absl::StatusOr<Classifiers::Found> Classifier(const ClassifierOptions& options,
                                                Progress& progress);

 private:
  friend class Collections;

  absl::Status Load();
  // Takes in what this or another server has calibrated.
  absl::Status Adopt(const Calibration& calibration);

  Store& store_;
  const StoredCollection stored_;
  std::atomic<bool> dropped_ = false;

  mutable Mutex mutex_;
  std::shared_ptr<const CollectionInfo> info_ ABSL_GUARDED_BY(mutex_);
  std::optional<SignatureFamily> family_ ABSL_GUARDED_BY(mutex_);

  // These do not change after the constructor.
  absl::Status problem_;
  const ModelSpace* space_ = nullptr;
  std::optional<CollectionIndex> index_;
  std::optional<ShardSearch> shard_search_;

  Classifiers classifiers_;
};

}  // namespace weft
