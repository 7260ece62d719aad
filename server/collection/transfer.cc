#include "server/collection/transfer.h"

#include <tuple>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "base/remedy.h"
#include "server/collection/ingest.h"
#include "server/collection/items.h"
#include "server/collection/validate.h"

namespace weft {
namespace {

constexpr PageSize kCopyPage{.items = 1000, .bytes = 16 << 20};

absl::Status WriteAll(Collection& collection, std::vector<ItemWrite> writes) {
  absl::Status all;
  for (const absl::Status& status : collection.Write(std::move(writes))) all.Update(status);
  return all;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Collection>> OpenOrCreate(Collections& collections,
                                                         const CollectionInfo& info) {
  if (const absl::Status made =
          collections.OpenToRead(info.name).ok() ? absl::OkStatus() : collections.Create(info);
      !absl::IsAlreadyExists(made))
    WEFT_RETURN_IF_ERROR(made);
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<Collection> collection, collections.Open(info.name));
  // A range that is still open on either side agrees with any.
  const std::string& range = info.recipe.parameters.at("value_range");
  Recipe own = collection->info()->recipe;
  if (range == "auto" || own.parameters["value_range"] == "auto")
    own.parameters["value_range"] = range;
  WEFT_RETURN_IF_ERROR(
      About(fmt::format("collection '{}'", info.name), CheckSameRecipe(info.recipe, own)));
  if (collection->info()->keep_originals != info.keep_originals) {
    return FailedPrecondition(
        "collection '{}' {} originals, unlike the one that is being copied into it; choose another "
        "name",
        info.name, info.keep_originals ? "keeps no" : "keeps");
  }
  WEFT_RETURN_IF_ERROR(collection->CheckPixelSize(info.pixel_size));
  WEFT_RETURN_IF_ERROR(collection->Calibrate(Calibration::Of(info)));
  return collection;
}

absl::StatusOr<std::size_t> ImportItems(Collection& collection, std::vector<ItemWrite> writes,
                                        bool replace) {
  std::vector<std::string> ids;
  absl::flat_hash_set<std::string_view> seen;
  for (ItemWrite& write : writes) {
    const Item& item = write.record.item;
    const std::string name = fmt::format("item '{:.200}'", item.id);
    WEFT_RETURN_IF_ERROR(About(name, ValidateItem(item)));
    WEFT_ASSIGN_OR_RETURN(write.row,
                          About(name, collection.space().FromParameters(write.record.parameters)));
    if (!seen.insert(item.id).second) return InvalidArgument("{} is given twice", name);
    ids.push_back(item.id);
  }
  return RetryOnConflict([&]() -> absl::StatusOr<std::size_t> {
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::optional<ItemRecord>> stored,
                          collection.records().GetMany(ids));
    const auto essence = [](const ItemRecord& record) {
      return std::tie(record.content_hash, record.parameters, record.item.label,
                      record.item.metadata);
    };
    std::vector<ItemWrite> needed;
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (stored[i] && essence(*stored[i]) == essence(writes[i].record)) continue;
      if (stored[i] && !replace)
        return Advise(AlreadyExists("id '{}' already holds another item", ids[i]),
                      remedy::kReplaceOnImport);
      needed.push_back(writes[i]);
      needed.back().record.version = stored[i] ? stored[i]->version : kAbsent;
    }
    const std::size_t count = needed.size();
    WEFT_RETURN_IF_ERROR(WriteAll(collection, std::move(needed)));
    return count;
  });
}

absl::Status ImportScene(Collection& collection, const SceneRecord& scene, bool replace) {
  WEFT_RETURN_IF_ERROR(ValidateItem({.id = scene.id}));
  WEFT_ASSIGN_OR_RETURN(const auto alone, collection.LockScene(scene.id));
  WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> stored, collection.GetScene(scene.id));
  if (stored && stored->content_hash != scene.content_hash) {
    if (!replace) return OtherContent(scene.id);
    WEFT_RETURN_IF_ERROR(collection.RemoveScene(scene.id).status());
  }
  return collection.PutScene(scene);
}

absl::Status ForEachPage(const Collection& collection,
                         const std::function<absl::Status(std::vector<ItemWrite>)>& visit) {
  for (std::string after;;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemWrite> page,
                          collection.records().ListWhole(after, kCopyPage));
    if (page.empty()) return absl::OkStatus();
    after = page.back().record.item.id;
    WEFT_RETURN_IF_ERROR(visit(std::move(page)));
  }
}

}  // namespace weft
