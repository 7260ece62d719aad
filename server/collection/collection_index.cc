#include "server/collection/collection_index.h"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <spdlog/spdlog.h>

#include "server/collection/index_file.h"

namespace weft {
namespace {

// This is enough to keep every core busy, and takes only a few megabytes.
constexpr std::size_t kRecordsPerLoad = 4096;
// A second without writes is a pause in them.
constexpr int kQuietRoundsToSave = 20;
// A start reads the first number of changes in a moment. Under steady writes, a save waits for the
// second, since it takes time from them.
constexpr std::size_t kChangesToSave = 3000, kBusyChangesToSave = 50000;

// A record without a version removes its item.
absl::Status AddRecords(const ModelSpace& space, std::vector<ItemRecord> records,
                        std::uint64_t revisions, Index& index) {
  std::vector<Index::Change> changes(records.size());
  std::vector<absl::Status> statuses(records.size());
  tbb::parallel_for(std::size_t{0}, records.size(), [&](std::size_t i) {
    auto row =
        records[i].version == kAbsent ? Signature() : space.FromParameters(records[i].parameters);
    statuses[i] = About(records[i].item.id, row.status());
    if (row.ok()) changes[i] = {.item = std::move(records[i].item), .signature = *std::move(row)};
  });
  for (const absl::Status& status : statuses) WEFT_RETURN_IF_ERROR(status);
  index.Apply(std::move(changes), revisions);
  return absl::OkStatus();
}

absl::Status AddAll(const ModelSpace& space, const ItemStore& items, Index& index) {
  for (std::string after;;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, items.List(after, kRecordsPerLoad, {}));
    if (records.empty()) return absl::OkStatus();
    after = records.back().item.id;
    WEFT_RETURN_IF_ERROR(AddRecords(space, std::move(records), 0, index));
  }
}

absl::Status AddChanged(const ModelSpace& space, const ItemStore& items,
                        std::span<const std::string> ids, Index& index) {
  for (std::size_t start = 0; start < ids.size(); start += kRecordsPerLoad) {
    const auto some = ids.subspan(start, std::min(kRecordsPerLoad, ids.size() - start));
    WEFT_ASSIGN_OR_RETURN(std::vector<std::optional<ItemRecord>> found, items.GetMany(some));
    std::vector<ItemRecord> records(some.size());
    for (std::size_t i = 0; i < some.size(); ++i)
      records[i] = std::move(found[i]).value_or(ItemRecord{.item = {.id = some[i]}});
    WEFT_RETURN_IF_ERROR(AddRecords(space, std::move(records), some.size(), index));
  }
  return absl::OkStatus();
}

}  // namespace

std::shared_ptr<Index> CollectionIndex::index() const {
  const MutexLock lock(mutex_);
  return index_;
}

Revision CollectionIndex::revision() const {
  const MutexLock lock(mutex_);
  return revision_;
}

absl::Status CollectionIndex::Load() {
  if (!is_sole_writer()) return absl::OkStatus();
  const ExclusiveLock alone(writes_);
  WEFT_ASSIGN_OR_RETURN(const auto saved, stored_.index_files->LastSaved());
  if (const absl::Status read =
          saved ? ReadIndexFile(saved->path, space_, *index()) : absl::OkStatus();
      !read.ok()) {
    spdlog::info("rebuilding an index, as {} cannot be used: {}", saved->path.string(),
                 MessageOf(read));
  } else if (saved) {
    const MutexLock lock(mutex_);
    revision_ = saved->revision;
  }
  return CatchUp();
}

absl::Status CollectionIndex::CatchUp() {
  // The revision is read before the items are, so the index holds at least the writes that it
  // counts.
  WEFT_ASSIGN_OR_RETURN(Changes changes, stored_.items->ChangesSince(revision()));
  std::shared_ptr<Index> target = index();
  if (!changes.ids) {
    // The new index counts on from the old one, and by every write that a saved file would spare.
    const std::uint64_t counted = target->Snapshot().revision();
    target = std::make_shared<Index>(space_);
    target->Apply({}, counted + std::max<std::uint64_t>(changes.revision.front(), 1));
  }
  // While it waits for the workers, this thread must not take up a search that needs its lock.
  const auto load = [&] {
    absl::Status loaded = changes.ids ? AddChanged(space_, *stored_.items, *changes.ids, *target)
                                      : AddAll(space_, *stored_.items, *target);
    if (loaded.ok() && !is_sole_writer()) target->Maintain(true);
    return loaded;
  };
  WEFT_RETURN_IF_ERROR(tbb::this_task_arena::isolate(load));
  const MutexLock lock(mutex_);
  index_.swap(target);
  revision_ = std::move(changes.revision);
  behind_ = false;
  return absl::OkStatus();
}

absl::StatusOr<IndexSnapshot> CollectionIndex::Snapshot() {
  bool current = !behind_;
  if (!is_sole_writer()) {
    WEFT_ASSIGN_OR_RETURN(const Changes now, stored_.items->ChangesSince({}));
    current = now.revision == revision();
  }
  if (!current) {
    const ExclusiveLock alone(writes_);
    WEFT_RETURN_IF_ERROR(CatchUp());
  }
  return index()->Snapshot();
}

void CollectionIndex::Apply(const std::function<std::vector<Index::Change>()>& changes) {
  try {
    std::vector<Index::Change> made = changes();
    const std::size_t count = made.size();
    index()->Apply(std::move(made), count);
  } catch (const std::bad_alloc&) {
    // The write is durable, so it has succeeded. The next reader brings the index up to date.
    behind_ = true;
  }
}

std::vector<absl::Status> CollectionIndex::Write(std::vector<ItemWrite> writes,
                                                 const Sketching& sketching) {
  if (!is_sole_writer()) return stored_.items->Write(writes, sketching);
  std::vector<std::string> ids(writes.size());
  std::ranges::transform(writes, ids.begin(),
                         [](const auto& write) { return write.record.item.id; });
  const SharedLock writing(writes_);
  const KeyLocks::Guard in_order(item_locks_, std::move(ids));
  // The store may throw after it has committed a part.
  absl::Cleanup if_it_throws = [this] { behind_ = true; };
  std::vector<absl::Status> statuses = stored_.items->Write(writes, sketching);
  Apply([&] {
    std::vector<Index::Change> changes;
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (!statuses[i].ok()) continue;
      if (writes[i].kind == ItemWrite::Kind::kRemove) writes[i].row.clear();
      changes.push_back({std::move(writes[i].record.item), std::move(writes[i].row)});
    }
    return changes;
  });
  std::move(if_it_throws).Cancel();
  return statuses;
}

absl::StatusOr<std::size_t> CollectionIndex::RemoveScene(std::string_view id,
                                                         const std::string& receipt_key) {
  const ExclusiveLock alone(writes_);
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                        stored_.items->RemoveScene(id, receipt_key));
  if (!is_sole_writer()) return ids.size();
  Apply([&] {
    std::vector<Index::Change> removals(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) removals[i].item.id = ids[i];
    return removals;
  });
  return ids.size();
}

void CollectionIndex::Maintain(const std::stop_token& stop) {
  if (!is_sole_writer()) return;
  const std::shared_ptr<Index> current = index();
  const std::uint64_t now = current->Snapshot().revision();
  quiet_rounds_ = now == maintained_revision_ ? std::min(quiet_rounds_ + 1, kQuietRoundsToSave) : 0;
  current->Maintain(quiet_rounds_ > 1, stop);
  maintained_revision_ = now;
}

// Under steady writes the file is rewritten only as the collection doubles, which bounds the work.
void CollectionIndex::SaveIfDue(const std::stop_token& stop) {
  if (!is_sole_writer()) return;
  IndexSnapshot snapshot = index()->Snapshot();
  const bool quiet =
      quiet_rounds_ == kQuietRoundsToSave && snapshot.revision() == maintained_revision_;
  const std::size_t due =
      quiet ? kChangesToSave + (snapshot.size() / 64) : kBusyChangesToSave + (snapshot.size() / 2);
  if (snapshot.revision() - saved_revision_ < due) return;
  Revision at;
  {
    const ExclusiveLock alone(writes_);
    const absl::StatusOr<Changes> now = stored_.items->ChangesSince({});
    if (behind_ || !now.ok()) return;
    snapshot = index()->Snapshot();
    const MutexLock lock(mutex_);
    revision_ = at = now->revision;
  }
  // This is set after a failure too, so that the save is not tried again at once. Sketches that are
  // missing count towards the next save.
  saved_revision_ =
      snapshot.revision() - (quiet ? 0 : std::min(snapshot.unsketched(), snapshot.size() / 4));
  const absl::Status status = stored_.index_files->Save(
      at, snapshot.size() * space_.row_size() * sizeof(float),
      [&](const auto& path) { return WriteIndexFile(path, space_, snapshot, stop); });
  if (status.ok())
    spdlog::info("saved the index of '{}', with {} items", stored_.name, snapshot.size());
  if (!status.ok() && !stop.stop_requested())
    spdlog::warn("the index of '{}' was not saved, which slows the next start: {}", stored_.name,
                 MessageOf(status));
}

}  // namespace weft
