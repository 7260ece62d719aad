#include "server/collection/collection.h"

#include <algorithm>
#include <array>
#include <utility>

#include "server/compute.h"
#include "server/store/codec.h"

namespace weft {

Collection::Collection(Store& store, StoredCollection stored)
    : store_(store),
      stored_(std::move(stored)),
      info_(stored_.info.value_or(
          std::make_shared<CollectionInfo>(CollectionInfo{.name = stored_.name}))) {
  const absl::Status loaded = Guarded([this] { return Load(); });
  if (loaded.ok()) return;
  index_.reset();
  // A recipe that this build refuses is no fault of the request that opens the collection.
  const absl::Status named = About(fmt::format("collection '{}'", name()), loaded);
  const bool refused = absl::IsInvalidArgument(loaded) || absl::IsNotFound(loaded);
  problem_ = refused ? FailedPrecondition("{}", MessageOf(named)) : named;
  if (const std::optional<Advice> advice = Advice::Of(loaded)) advice->AttachTo(problem_);
}

absl::Status Collection::Load() {
  WEFT_RETURN_IF_ERROR(stored_.info.status());
  CollectionInfo migrated = *info();
  const auto migrate = [](CollectionInfo& old) { old.recipe = WithImpliedChoices(old.recipe); };
  migrate(migrated);
  // The recipe means the same either way, so if the store is read-only, a later start writes it.
  if (migrated.recipe != info()->recipe) store_.Update(stored_, migrate).IgnoreError();
  const absl::StatusOr<SignatureFamily> family = SignatureFamily::Create(migrated.recipe);
  {
    const MutexLock lock(mutex_);
    info_ = std::make_shared<CollectionInfo>(std::move(migrated));
    WEFT_ASSIGN_OR_RETURN(family_, family);
  }
  space_ = &family->space();
  shard_search_.emplace(*space_);
  return index_.emplace(*space_, stored_).Load();
}

std::shared_ptr<const CollectionInfo> Collection::info() const {
  const MutexLock lock(mutex_);
  return info_;
}

SignatureFamily Collection::family() const {
  const MutexLock lock(mutex_);
  return family_.value();
}

absl::StatusOr<std::optional<ItemRecord>> Collection::Get(std::string_view id) const {
  WEFT_ASSIGN_OR_RETURN(auto found, records().GetMany(std::array{std::string(id)}));
  return std::move(found.front());
}

absl::StatusOr<std::size_t> Collection::Count() {
  if (index_ && !is_remote()) {
    WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, Snapshot());
    return snapshot.size();
  }
  WEFT_ASSIGN_OR_RETURN(const auto labels, records().CountLabels());
  std::size_t total = 0;
  for (const auto& [label, count] : labels) total += count;
  return total;
}

absl::StatusOr<std::map<std::string, std::size_t>> Collection::CountLabels() {
  if (!index_ || is_remote()) return records().CountLabels();
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, Snapshot());
  return snapshot.CountLabels();
}

absl::StatusOr<std::optional<SceneRecord>> Collection::GetScene(std::string_view id) const {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, records().GetExtra(Extra::kScene, id));
  if (bytes.empty()) return std::optional<SceneRecord>();
  return DecodeScene(id, bytes);
}

absl::StatusOr<std::vector<SceneRecord>> Collection::ListScenes(std::string_view after,
                                                                std::size_t limit) const {
  WEFT_ASSIGN_OR_RETURN(const auto encoded, records().ListExtras(Extra::kScene, after, limit));
  std::vector<SceneRecord> scenes;
  for (const auto& [id, bytes] : encoded) {
    WEFT_ASSIGN_OR_RETURN(scenes.emplace_back(), DecodeScene(id, bytes));
  }
  return scenes;
}

absl::Status Collection::Calibrate(const Calibration& calibration) {
  if (!calibration.AddsTo(Calibration::Of(*info()))) return absl::OkStatus();
  // A range that no family would take must never be stored.
  CollectionInfo trial = *info();
  calibration.ApplyTo(trial);
  WEFT_RETURN_IF_ERROR(SignatureFamily::Create(trial.recipe).status());
  WEFT_ASSIGN_OR_RETURN(
      const CollectionInfo stored,
      store_.Update(stored_, [&](CollectionInfo& now) { calibration.ApplyTo(now); }));
  return Adopt(Calibration::Of(stored));
}

absl::Status Collection::Adopt(const Calibration& calibration) {
  const MutexLock lock(mutex_);
  if (!calibration.AddsTo(Calibration::Of(*info_))) return absl::OkStatus();
  CollectionInfo calibrated = *info_;
  calibration.ApplyTo(calibrated);
  if (family_) {
    WEFT_ASSIGN_OR_RETURN(family_, SignatureFamily::Create(calibrated.recipe));
  }
  info_ = std::make_shared<CollectionInfo>(std::move(calibrated));
  return absl::OkStatus();
}

absl::Status Collection::CheckPixelSize(double pixel_size) const {
  // One sensor's pixels vary by less than this with its angle and the latitude.
  constexpr double kMostRatio = 1.5;
  const double usual = info()->pixel_size;
  if (pixel_size == 0 || usual == 0 || family().reading().pixel_size ||
      std::max(pixel_size, usual) <= kMostRatio * std::min(pixel_size, usual))
    return absl::OkStatus();
  return Advise(
      InvalidArgument("its pixels are {:.3g} m and the collection's are {:.3g} m, so their "
                      "textures cannot be compared",
                      pixel_size, usual),
      remedy::kResample);
}

std::vector<absl::Status> Collection::Write(std::vector<ItemWrite> writes) {
  std::vector<absl::Status> statuses(writes.size());
  std::vector<ItemWrite> sound;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    ItemWrite& write = writes[i];
    if (write.kind != ItemWrite::Kind::kRemove && write.row.empty()) {
      absl::StatusOr<Signature> row = space_->FromParameters(write.record.parameters);
      statuses[i] = row.status();
      if (row.ok()) write.row = *std::move(row);
    }
    if (statuses[i].ok()) sound.push_back(std::move(write));
  }
  if (sound.empty()) return statuses;
  const std::vector<absl::Status> written = index_->Write(std::move(sound), *shard_search_);
  auto next = written.begin();
  for (absl::Status& status : statuses) {
    if (status.ok()) status = *next++;
  }
  return statuses;
}

absl::StatusOr<std::shared_ptr<void>> Collection::LockScene(const std::string& id) {
  return stored_.items->LockScene(id);
}

absl::Status Collection::PutScene(const SceneRecord& scene) {
  return stored_.items->PutExtra(Extra::kScene, scene.id, Encode(scene));
}

absl::StatusOr<std::size_t> Collection::RemoveScene(std::string_view id,
                                                    const std::string& receipt_key) {
  return index_->RemoveScene(id, receipt_key);
}

absl::StatusOr<SearchResult> Collection::Nearest(const Signature& query,
                                                 const SearchOptions& options) {
  if (is_remote()) {
    WEFT_ASSIGN_OR_RETURN(std::optional<SearchResult> found,
                          shard_search_->Nearest(*stored_.sketch_tables, query, options));
    if (found) return *std::move(found);
  }
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, Snapshot());
  return snapshot.Nearest(query.data(), options);
}

absl::StatusOr<IndexSnapshot> Collection::Snapshot() {
  if (dropped_) return NoSuchCollection(name());
  return index_->Snapshot();
}

absl::StatusOr<Classifiers::Found> Collection::Classifier(const ClassifierOptions& options,
                                                          Progress& progress) {
  return classifiers_.Get(
      *space_, [this] { return Snapshot(); }, *stored_.items, options, progress);
}

}  // namespace weft
