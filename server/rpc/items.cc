#include "server/rpc/items.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/escaping.h>
#include <xxhash.h>

#include "server/collection/ingest_pipeline.h"
#include "server/collection/items.h"
#include "server/rpc/convert.h"
#include "server/rpc/receipts.h"

namespace weft::rpc {
namespace {

constexpr std::uint32_t kDefaultPageSize = 1000, kMaxPageSize = 10000;
// Keeps a page under the 4 MB that gRPC clients accept by default.
constexpr std::size_t kMaxPageBytes = 3 << 20;

IngestInput InputFrom(v1::NewItem item) {
  if (item.image().name().empty()) item.mutable_image()->set_name(item.id());
  return {.item = ItemFrom(item),
          .image = FromProto(std::move(*item.mutable_image())),
          .rules = RulesOf(item)};
}

template <typename Response>
void Fill(const IngestOutcome& outcome, Response& response) {
  constexpr std::array kStatuses{v1::INGEST_STATUS_STORED, v1::INGEST_STATUS_UPDATED,
                                 v1::INGEST_STATUS_UNCHANGED};
  response.set_status(kStatuses.at(static_cast<int>(outcome.status)));
  for (const KeptField& field : outcome.kept) {
    v1::KeptField& out = *response.add_kept();
    out.set_key(field.key);
    if (field.stored) out.set_stored(*field.stored);
    out.set_sent(field.sent);
    out.set_conflict(field.conflict);
  }
}

}  // namespace

IngestRules RulesOf(const v1::NewItem& item) {
  return {.replace = item.replace(), .overwrite = item.overwrite()};
}

Item ItemFrom(const v1::NewItem& item) {
  return {.id = item.id(),
          .label = item.label(),
          .metadata = {item.metadata().begin(), item.metadata().end()}};
}

v1::IngestResponse ResponseTo(const IngestResult& result) {
  v1::IngestResponse response;
  response.set_index(result.index);
  response.set_id(result.id);
  if (result.outcome.ok()) {
    Fill(*result.outcome, response);
  } else {
    response.set_status(v1::INGEST_STATUS_FAILED);
    *response.mutable_error() = ToError(result.outcome.status());
  }
  return response;
}

absl::Status Handle(const Call& call, const Reader<v1::IngestRequest>& read,
                    const Writer<v1::IngestResponse>& write) {
  v1::IngestRequest request;
  if (!read(&request)) return absl::OkStatus();
  const std::string name = request.collection();
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(name));
  IngestPipeline pipeline(collection, call.ingest, IngestPipeline::RangeFrom::kManyImages,
                          [&](std::span<const IngestResult> results) {
                            return std::ranges::all_of(results, [&](const IngestResult& result) {
                              return write(ResponseTo(result));
                            });
                          });
  // The request that first had each id is kept by a hash of it, as a stream may have millions.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> first_with;
  std::size_t index = 0;
  do {
    if (!request.collection().empty() && request.collection() != name) {
      return InvalidArgument("a stream serves one collection, and this one began with '{}'", name);
    }
    auto input = std::make_shared<const IngestInput>(InputFrom(std::move(*request.mutable_item())));
    Planner plan = [&target = *collection, input](const auto& stored) {
      return PlanIngest(target, stored, *input);
    };
    const XXH128_hash_t hash = XXH3_128bits(input->item.id.data(), input->item.id.size());
    if (const auto [first, fresh] = first_with.try_emplace({hash.high64, hash.low64}, index);
        !fresh) {
      plan = [error =
                  InvalidArgument("request {} and request {} have the same id '{}'", first->second,
                                  index, input->item.id)](const auto& /*stored*/) { return error; };
    }
    ++index;
    if (!pipeline.Submit(input->item.id, input->image.bytes.size(), std::move(plan))) break;
  } while (read(&request));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::IngestOneRequest& request,
                    v1::IngestOneResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  const IngestInput input = InputFrom(request.item());
  const absl::StatusOr<IngestOutcome> outcome =
      Ingest(*collection, input.item.id,
             [&](const auto& stored) { return PlanIngest(*collection, stored, input); });
  Count(outcome, call.ingest.metrics);
  if (outcome.ok()) Fill(*outcome, response);
  return outcome.status();
}

absl::Status Handle(const Call& call, const v1::GetItemRequest& request,
                    v1::GetItemResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.OpenToRead(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const ItemRecord record, GetItem(*collection, request.id()));
  *response.mutable_item() = ToProto(record);
  if (request.with_signature())
    *response.mutable_signature() = ToProto(record.parameters, collection->info()->recipe);
  if (request.with_thumbnail()) {
    WEFT_ASSIGN_OR_RETURN(*response.mutable_thumbnail(), collection->records().GetAttachment(
                                                             request.id(), Attachment::kThumbnail));
  }
  if (request.with_original()) {
    WEFT_ASSIGN_OR_RETURN(*response.mutable_original(), GetOriginal(*collection, request.id()));
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListItemsRequest& request,
                    v1::ListItemsResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.OpenToRead(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const Filter filter, FromProto(request.filter()));
  WEFT_ASSIGN_OR_RETURN(const std::string after, FromPageToken(request.page_token()));
  const std::uint32_t size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  WEFT_ASSIGN_OR_RETURN(const std::vector<ItemRecord> records,
                        collection->records().List(after, size + 1, filter));
  std::size_t bytes = 0;
  for (const ItemRecord& record : records) {
    if (std::cmp_equal(response.items_size(), size) || bytes > kMaxPageBytes) {
      response.set_next_page_token(absl::WebSafeBase64Escape(response.items().rbegin()->id()));
      break;
    }
    bytes += (*response.add_items() = ToProto(record)).ByteSizeLong();
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::UpdateItemRequest& request,
                    v1::UpdateItemResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  const auto edit = [&](Item& item) {
    if (request.has_label()) item.label = request.label();
    for (const std::string& key : request.remove_metadata()) item.metadata.erase(key);
    for (const auto& [key, value] : request.set_metadata()) item.metadata[key] = value;
  };
  WEFT_ASSIGN_OR_RETURN(const ItemRecord record, UpdateItem(*collection, request.id(), edit));
  *response.mutable_item() = ToProto(record);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteItemRequest& request,
                    v1::DeleteItemResponse& /*response*/) {
  const Receipt receipt{.key = ReceiptKey(call, {"delete", request.collection(), request.id()})};
  return Once(call, receipt, [&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
    return DeleteItem(*collection, request.id(), receipt);
  });
}

}  // namespace weft::rpc
