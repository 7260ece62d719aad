#include "server/rpc/collections.h"

#include "server/collection/validate.h"
#include "server/rpc/convert.h"
#include "server/rpc/receipts.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response) {
  WEFT_RETURN_IF_ERROR(ValidateCollectionName(request.name()));
  WEFT_ASSIGN_OR_RETURN(const auto family, SignatureFamily::Create(FromProto(request.recipe())));
  const CollectionInfo info{.name = request.name(),
                            .recipe = family.recipe(),
                            .keep_originals = request.keep_originals()};
  const Receipt receipt{.key = ReceiptKey(call, {"create", info.name}),
                        .answer = ToProto(info, family).SerializeAsString()};
  const auto create = [&]() -> absl::StatusOr<std::string> {
    WEFT_RETURN_IF_ERROR(call.store.Create(info, receipt).status());
    return receipt.answer;
  };
  WEFT_ASSIGN_OR_RETURN(const std::string answer, Once(call, receipt.key, create));
  response.mutable_collection()->ParseFromString(answer);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto items, call.store.Open(request.name()));
  WEFT_ASSIGN_OR_RETURN(const auto labels, items->CountLabels());
  for (const auto& [label, count] : labels) (*response.mutable_labels())[label] = count;
  return Describe(*items, *response.mutable_collection());
}

absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& /*request*/,
                    v1::ListCollectionsResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, call.store.Names());
  return DescribeEach(call.store, names, *response.mutable_collections());
}

absl::Status Handle(const Call& call, const v1::CalibrateCollectionRequest& request,
                    v1::CalibrateCollectionResponse& response) {
  constexpr int kMaxImages = 64;
  if (request.images_size() > kMaxImages)
    return InvalidArgument("there are {} images, and the limit is {}", request.images_size(),
                           kMaxImages);
  WEFT_ASSIGN_OR_RETURN(const auto items, call.store.Open(request.name()));
  const SignatureFamily family = items->family();
  RangeEvidence evidence;
  for (const v1::Image& image : request.images()) {
    const absl::StatusOr<RawImage> raw = RawImage::Read(FromProto(image), family.reading());
    if (raw.ok() && std::min(raw->window.width, raw->window.height) >= family.minimum_side())
      evidence.Add(raw->raster, raw->info);
  }
  WEFT_RETURN_IF_ERROR(SettleScales(*items, evidence, 0));
  return Describe(*items, *response.mutable_collection());
}

absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request,
                    v1::DropCollectionResponse& /*response*/) {
  const Receipt receipt{.key = ReceiptKey(call, {"drop", request.name()})};
  WEFT_RETURN_IF_ERROR(
      Once(call, receipt, [&] { return call.store.Drop(request.name(), receipt); }));
  call.classifiers.Forget(request.name());
  return absl::OkStatus();
}

}  // namespace weft::rpc
