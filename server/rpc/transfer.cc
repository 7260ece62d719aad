#include "server/rpc/transfer.h"

#include <cmath>
#include <utility>

#include <absl/strings/escaping.h>

#include "server/collection/transfer.h"
#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

constexpr PageSize kPage{.items = 1000, .bytes = 3 << 20};
constexpr std::size_t kScenesPerPage = 4;
// A page token is one of these, and then the last id so far.
constexpr char kScenes = 's', kItems = 'i';

absl::Status Fill(ItemWrite write, v1::ExportedItem& out) {
  const std::vector<float>& values = write.record.parameters;
  *out.mutable_item() = ToProto(write.record);
  out.set_signature(values.data(), values.size() * sizeof(float));
  out.set_content_hash(write.record.content_hash);
  write.record.sent.ToMessage(*out.mutable_sent());
  out.set_thumbnail(std::move(write.thumbnail));
  if (write.original.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(*out.mutable_original(),
                        OriginalOf(write.encoded_region, std::move(write.original)));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Placement>> PlacementFrom(const v1::Item& item) {
  if (!item.has_placement()) return nullptr;
  const v1::Placement& given = item.placement();
  Placement placement{.scene = given.scene(),
                      .box = {given.box().x(), given.box().y(), ClampedInt(item.width()),
                              ClampedInt(item.height())},
                      .pixel_size = given.pixel_size()};
  bool finite = std::isfinite(placement.pixel_size);
  for (const v1::Point& corner : given.footprint()) {
    placement.footprint.push_back({corner.x(), corner.y()});
    finite = finite && std::abs(corner.x()) <= 720 && std::abs(corner.y()) <= 90;
  }
  if (!finite || (!given.footprint().empty() && given.footprint_size() != 4) ||
      (!placement.scene.empty() && !item.id().starts_with(placement.scene + '#'))) {
    return InvalidArgument("item '{:.200}' has a placement that no image could have", item.id());
  }
  return std::make_shared<const Placement>(std::move(placement));
}

// Each returns the next page's token.
absl::StatusOr<std::string> ExportScenes(const Collection& collection, const std::string& after,
                                         v1::ExportResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<SceneRecord> scenes,
                        collection.ListScenes(after, kScenesPerPage));
  for (const SceneRecord& scene : scenes) {
    v1::ExportedScene& out = *response.add_scenes();
    out.set_id(scene.id);
    out.set_content_hash(scene.content_hash);
    out.set_width(scene.width);
    out.set_height(scene.height);
    out.set_overview(scene.overview);
  }
  return scenes.size() < kScenesPerPage ? std::string{kItems} : kScenes + scenes.back().id;
}

absl::StatusOr<std::string> ExportItems(const Collection& collection, const std::string& after,
                                        bool signatures_only, v1::ExportResponse& response) {
  std::vector<ItemWrite> page;
  if (signatures_only) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records,
                          collection.records().List(after, kPage.items, {}));
    for (ItemRecord& record : records) page.push_back({.record = std::move(record)});
  } else {
    WEFT_ASSIGN_OR_RETURN(page, collection.records().ListWhole(after, kPage));
  }
  std::string token = page.empty() ? "" : kItems + page.back().record.item.id;
  for (ItemWrite& write : page) WEFT_RETURN_IF_ERROR(Fill(std::move(write), *response.add_items()));
  return token;
}

}  // namespace

absl::StatusOr<ItemWrite> FromProto(const v1::ExportedItem& given) {
  const v1::Item& item = given.item();
  if (given.signature().size() % sizeof(float) != 0)
    return InvalidArgument("the signature of item '{:.200}' is not whole floats", item.id());
  ImageInput original = FromProto(given.original());
  ItemWrite write{
      .record = {.item = {.id = item.id(),
                          .label = item.label(),
                          .metadata = {item.metadata().begin(), item.metadata().end()}},
                 .content_hash = given.content_hash(),
                 .width = ClampedInt(item.width()),
                 .height = ClampedInt(item.height()),
                 .parameters = std::vector<float>(given.signature().size() / sizeof(float)),
                 .sent = SentFields::FromMessage(given.sent())},
      .thumbnail = given.thumbnail(),
      .original = std::move(original.bytes),
      .encoded_region = std::move(original.encoded_region)};
  std::ranges::copy(given.signature(), reinterpret_cast<char*>(write.record.parameters.data()));
  WEFT_ASSIGN_OR_RETURN(write.record.item.placement, PlacementFrom(item));
  return write;
}

absl::Status Handle(const Call& call, const v1::ExportRequest& request,
                    v1::ExportResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.OpenToRead(request.collection()));
  WEFT_ASSIGN_OR_RETURN(std::string token, FromPageToken(request.page_token()));
  if (token.empty()) {
    // Without its recipe, an export would mean nothing.
    if (collection->info()->recipe.preset.empty()) return collection->problem();
    WEFT_RETURN_IF_ERROR(Describe(*collection, *response.mutable_collection()));
    token = request.signatures_only() ? kItems : kScenes;
  } else {
    *response.mutable_collection() = ToProto(*collection);
  }
  WEFT_ASSIGN_OR_RETURN(
      token, token[0] == kScenes
                 ? ExportScenes(*collection, token.substr(1), response)
                 : ExportItems(*collection, token.substr(1), request.signatures_only(), response));
  // The problem is this server's, and the export may go to one that does not have it.
  response.mutable_collection()->clear_problem();
  response.set_next_page_token(absl::WebSafeBase64Escape(token));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ImportRequest& request,
                    v1::ImportResponse& response) {
  if (std::cmp_greater(request.items_size(), kPage.items))
    return InvalidArgument("there are {} items, and the limit is {} a call", request.items_size(),
                           kPage.items);
  const v1::Collection& given = request.collection();
  WEFT_ASSIGN_OR_RETURN(const auto family, SignatureFamily::Create(FromProto(given.recipe())));
  WEFT_ASSIGN_OR_RETURN(const double pixel_size, RawImage::PixelSizeOf({}, given.pixel_size()));
  std::vector<ItemWrite> writes;
  for (const v1::ExportedItem& item : request.items()) {
    WEFT_ASSIGN_OR_RETURN(writes.emplace_back(), FromProto(item));
  }
  WEFT_ASSIGN_OR_RETURN(const auto collection,
                        OpenOrCreate(call.collections, {.name = given.name(),
                                                        .recipe = family.recipe(),
                                                        .keep_originals = given.keep_originals(),
                                                        .pixel_size = pixel_size}));
  for (const v1::ExportedScene& scene : request.scenes()) {
    WEFT_RETURN_IF_ERROR(ImportScene(*collection,
                                     {.id = scene.id(),
                                      .content_hash = scene.content_hash(),

                                      .width = ClampedInt(scene.width()),
                                      .height = ClampedInt(scene.height()),
                                      .overview = scene.overview()},
                                     request.replace()));
  }
  WEFT_ASSIGN_OR_RETURN(const std::size_t stored,
                        ImportItems(*collection, std::move(writes), request.replace()));
  response.set_stored(stored);
  response.set_unchanged(request.items_size() - stored);
  return absl::OkStatus();
}

}  // namespace weft::rpc
