#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "server/rpc/receipts.h"
#include "weft/v1/collections.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto family, SignatureFamily::Create(FromProto(request.recipe())));
  const CollectionInfo info{.name = request.name(),
                            .recipe = family.recipe(),
                            .keep_originals = request.keep_originals()};
  const Receipt receipt{.key = ReceiptKey(call, {"create", info.name}),
                        .answer = ToProto(info, family).SerializeAsString()};
  const auto create = [&]() -> absl::StatusOr<std::string> {
    WEFT_RETURN_IF_ERROR(call.collections.Create(info, receipt));
    return receipt.answer;
  };
  WEFT_ASSIGN_OR_RETURN(const std::string answer, Once(call, receipt.key, create));
  response.mutable_collection()->ParseFromString(answer);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.OpenToRead(request.name()));
  v1::Collection& out = *response.mutable_collection() = ToProto(*collection);
  if (request.without_counts()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const auto labels, collection->CountLabels());
  for (const auto& [label, count] : labels) {
    (*response.mutable_labels())[label] = count;
    out.set_item_count(out.item_count() + count);
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& /*request*/,
                    v1::ListCollectionsResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto all, call.collections.List());
  for (const auto& collection : all) {
    const absl::Status status = Describe(*collection, *response.add_collections());
    // It may have been dropped just now.
    if (absl::IsNotFound(status)) response.mutable_collections()->RemoveLast();
    if (!absl::IsNotFound(status)) WEFT_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::CalibrateCollectionRequest& request,
                    v1::CalibrateCollectionResponse& response) {
  constexpr int kMaxImages = 64;
  if (request.images_size() > kMaxImages)
    return InvalidArgument("there are {} images, and the limit is {}", request.images_size(),
                           kMaxImages);
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.name()));
  const SignatureFamily family = collection->family();
  RangeEvidence evidence;
  for (const v1::Image& image : request.images()) {
    const absl::StatusOr<RawImage> raw = RawImage::Read(FromProto(image), family.reading());
    if (raw.ok() && std::min(raw->window.width, raw->window.height) >= family.minimum_side())
      evidence.Add(raw->raster, raw->info);
  }
  WEFT_RETURN_IF_ERROR(collection->Calibrate(Calibration::For(evidence)));
  return Describe(*collection, *response.mutable_collection());
}

absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request,
                    v1::DropCollectionResponse& /*response*/) {
  const Receipt receipt{.key = ReceiptKey(call, {"drop", request.name()})};
  return Once(call, receipt, [&] { return call.collections.Drop(request.name(), receipt); });
}

}  // namespace weft::rpc
