// The part of RocksItems that loads, maintains and saves its index.

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/store/index_loading.h"
#include "server/store/rocks/items.h"

namespace weft {
namespace {

constexpr int kQuietRoundsToSave = 20;
// A start reads fewer than the first in a moment.
constexpr std::size_t kChangesToSave = 3000, kBusyChangesToSave = 50000;

}  // namespace

absl::Status RocksItems::LoadIndex(std::uint64_t revision) {
  WEFT_ASSIGN_OR_RETURN(const auto changed, saved_.Load(space_, revision, index_));
  if (changed) {
    std::vector<ItemRecord> records;
    for (const std::string& id : *changed) {
      WEFT_ASSIGN_OR_RETURN(const std::optional<ItemRecord> record, Get(id));
      records.push_back(record.value_or(ItemRecord{.item = {.id = id}}));
      if (records.size() == kRecordsALoad || &id == &changed->back())
        WEFT_RETURN_IF_ERROR(weft::Load(space_, std::exchange(records, {}), index_));
    }
    saved_revision_ = revision - changed->size();
  } else {
    WEFT_RETURN_IF_ERROR(LoadAll(*this, index_));
  }
  index_.Apply({}, revision);
  return absl::OkStatus();
}

void RocksItems::MaintainIndex(const std::stop_token& stop) {
  const std::uint64_t revision = index_.Snapshot().revision();
  quiet_rounds_ =
      revision == maintained_revision_ ? std::min(quiet_rounds_ + 1, kQuietRoundsToSave) : 0;
  index_.Maintain(quiet_rounds_ > 1, stop);
  maintained_revision_ = revision;
}

// Under steady writes the file is rewritten only as the collection doubles, which bounds the work.
void RocksItems::SaveIndexIfDue(const std::stop_token& stop) {
  IndexSnapshot snapshot = index_.Snapshot();
  const bool quiet =
      quiet_rounds_ == kQuietRoundsToSave && snapshot.revision() == maintained_revision_;
  const std::size_t due =
      quiet ? kChangesToSave + (snapshot.size() / 64) : kBusyChangesToSave + (snapshot.size() / 2);
  if (snapshot.revision() - saved_revision_ < due) return;
  {
    const std::scoped_lock alone(drop_mutex_);
    snapshot = index_.Snapshot();
    saved_.StartEpoch(snapshot.revision());
  }
  // Also after a failure, so that it is not tried again at once. Sketches that are missing count
  // towards the next save.
  saved_revision_ =
      snapshot.revision() - (quiet ? 0 : std::min(snapshot.unsketched(), snapshot.size() / 4));
  const absl::Status status =
      saved_.Save(space_, snapshot, stop,
                  [this](rocksdb::WriteBatch& batch) { return CommitUnlessDropped(batch); });
  if (status.ok()) spdlog::info("saved the index of '{}', with {} items", name_, snapshot.size());
  if (!status.ok() && !stop.stop_requested())
    spdlog::warn("the index of '{}' was not saved, which slows the next start: {}", name_,
                 MessageOf(status));
}

}  // namespace weft
