#include "server/collection/transfer.h"

#include <tuple>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "server/collection/ingest.h"
#include "server/collection/items.h"
#include "server/collection/validate.h"

namespace weft {
namespace {

constexpr PageSize kCopyPage{.items = 1000, .bytes = 16 << 20};

absl::Status WriteAll(ItemStore& items, std::vector<ItemWrite> writes) {
  absl::Status all;
  for (const absl::Status& status : items.Write(std::move(writes))) all.Update(status);
  return all;
}

}  // namespace

absl::StatusOr<std::shared_ptr<ItemStore>> OpenOrCreate(Store& store, const CollectionInfo& info) {
  WEFT_RETURN_IF_ERROR(ValidateCollectionName(info.name));
  absl::StatusOr<std::shared_ptr<ItemStore>> opened = store.Open(info.name);
  if (absl::IsNotFound(opened.status())) opened = store.Create(info, {});
  if (absl::IsAlreadyExists(opened.status())) opened = store.Open(info.name);
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<ItemStore> items, opened);
  // A range that is still open on either side agrees with any.
  const std::string& range = info.recipe.parameters.at("value_range");
  Recipe own = items->info().recipe;
  if (range == "auto" || own.parameters["value_range"] == "auto")
    own.parameters["value_range"] = range;
  WEFT_RETURN_IF_ERROR(
      About(fmt::format("collection '{}'", info.name), CheckSameRecipe(info.recipe, own)));
  if (items->info().keep_originals != info.keep_originals) {
    return FailedPrecondition(
        "collection '{}' {} originals, unlike the one that is being copied into it; choose another "
        "name",
        info.name, info.keep_originals ? "keeps no" : "keeps");
  }
  WEFT_RETURN_IF_ERROR(CheckPixelSize(info.pixel_size, *items));
  WEFT_RETURN_IF_ERROR(items->Settle(Settlement::Of(info)));
  return items;
}

absl::StatusOr<std::size_t> ImportItems(ItemStore& items, std::vector<ItemWrite> writes,
                                        bool replace) {
  std::vector<std::string> ids;
  absl::flat_hash_set<std::string_view> seen;
  for (const ItemWrite& write : writes) {
    const Item& item = write.record.item;
    const std::string name = fmt::format("item '{:.200}'", item.id);
    WEFT_RETURN_IF_ERROR(About(name, ValidateItem(item)));
    WEFT_RETURN_IF_ERROR(
        About(name, items.family().space().FromParameters(write.record.parameters).status()));
    if (!seen.insert(item.id).second) return InvalidArgument("{} is given twice", name);
    ids.push_back(item.id);
  }
  return RetryOnConflict([&]() -> absl::StatusOr<std::size_t> {
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::optional<ItemRecord>> stored, items.GetMany(ids));
    const auto essence = [](const ItemRecord& record) {
      return std::tie(record.content_hash, record.parameters, record.item.label,
                      record.item.metadata);
    };
    std::vector<ItemWrite> needed;
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (stored[i] && essence(*stored[i]) == essence(writes[i].record)) continue;
      if (stored[i] && !replace)
        return AlreadyExists(
            "id '{}' already holds another item; use --replace to overwrite it, or import under "
            "another name",
            ids[i]);
      needed.push_back(writes[i]);
      needed.back().record.version = stored[i] ? stored[i]->version : kAbsent;
    }
    const std::size_t count = needed.size();
    WEFT_RETURN_IF_ERROR(WriteAll(items, std::move(needed)));
    return count;
  });
}

absl::Status ImportScene(ItemStore& items, const SceneRecord& scene, bool replace) {
  WEFT_RETURN_IF_ERROR(ValidateItem({.id = scene.id}));
  WEFT_ASSIGN_OR_RETURN(const auto alone, items.LockScene(scene.id));
  WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> stored, items.GetScene(scene.id));
  if (stored && stored->content_hash != scene.content_hash) {
    if (!replace) return OtherContent(scene.id);
    WEFT_RETURN_IF_ERROR(items.RemoveScene(scene.id, "").status());
  }
  return items.PutScene(scene);
}

absl::Status ForEachPage(const ItemStore& items,
                         const std::function<absl::Status(std::vector<ItemWrite>)>& visit) {
  for (std::string after;;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemWrite> page, items.ListWhole(after, kCopyPage));
    if (page.empty()) return absl::OkStatus();
    after = page.back().record.item.id;
    WEFT_RETURN_IF_ERROR(visit(std::move(page)));
  }
}

}  // namespace weft
