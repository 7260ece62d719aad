#include "server/scene/stored_scene.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/collection/sha256.h"

namespace weft {
namespace {

struct StoredRegion {
  std::string id, sent_label;
};

std::string SentLabelOf(const ItemRecord& record) {
  const auto sent = record.sent.values.find(kLabelKey);
  return sent == record.sent.values.end() ? record.item.label : sent->second.value_or("");
}

}  // namespace

std::string PartHash(const std::string& scene_hash, const std::string& encoded_region) {
  return Sha256().Add(scene_hash).Add(encoded_region).Finish();
}

absl::Status ForEachPart(const Collection& collection, const std::string& scene,
                         const std::function<void(ItemRecord)>& visit) {
  const std::string prefix = scene + '#';
  // Pages start small, since a new scene has no items and the page then holds only others.
  for (auto [after, size] = std::pair(prefix, std::size_t{1});; size = std::min(8 * size, 4096UL)) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> page, collection.records().List(after, size, {}));
    if (page.empty()) return absl::OkStatus();
    after = page.back().item.id;
    for (ItemRecord& record : page) {
      if (!record.item.id.starts_with(prefix)) return absl::OkStatus();
      // A plain file may have been given such an id too.
      if (record.item.placement != nullptr && record.item.placement->scene == scene)
        visit(std::move(record));
    }
  }
}

absl::Status NumberRegions(const Collection& collection,
                           const std::vector<std::string>& scene_hashes, SceneJob& job) {
  const auto lacks_id = [](const SceneRegion& region) { return region.item.id.empty(); };
  if (std::ranges::none_of(job.regions, lacks_id)) return absl::OkStatus();
  absl::flat_hash_set<std::string> taken;
  for (const SceneRegion& region : job.regions) taken.insert(region.item.id);
  absl::flat_hash_map<std::string, std::vector<StoredRegion>> by_content;
  WEFT_RETURN_IF_ERROR(ForEachPart(collection, job.item.id, [&](const ItemRecord& record) {
    if (taken.insert(record.item.id).second)
      by_content[record.content_hash].push_back({record.item.id, SentLabelOf(record)});
  }));

  // Several features may have one shape, so those that also have their old label choose first.
  for (const bool same_label : {true, false}) {
    for (const std::string& scene_hash : scene_hashes) {
      for (SceneRegion& region : job.regions) {
        if (!lacks_id(region)) continue;
        std::vector<StoredRegion>& twins = by_content[PartHash(scene_hash, region.encoded_region)];
        const auto twin = std::ranges::find_if(twins, [&](const StoredRegion& stored) {
          return !same_label || stored.sent_label == region.item.label;
        });
        if (twin == twins.end()) continue;
        region.item.id = twin->id;
        twins.erase(twin);
      }
    }
  }

  std::size_t highest = job.regions.size();
  for (std::size_t i = 0; i < job.regions.size(); ++i) {
    for (std::size_t number = i + 1; lacks_id(job.regions[i]);) {
      const std::string id = fmt::format("{}#{}", job.item.id, number);
      if (taken.insert(id).second) {
        job.regions[i].item.id = id;
      } else {
        number = ++highest;
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
