#include "server/rpc/search.h"

#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

constexpr std::uint32_t kMaxHits = 100000;

absl::StatusOr<SearchOptions> OptionsFrom(const v1::SearchRequest& request) {
  SearchOptions options;
  if (request.has_k()) options.k = request.k();
  if (options.k == 0 || options.k > kMaxHits) {
    return InvalidArgument("k is {}, and must be from 1 to {}", options.k, kMaxHits);
  }
  if (request.has_max_divergence()) options.max_divergence = request.max_divergence();
  if (!(options.max_divergence >= 0)) {
    return InvalidArgument("the largest divergence is {}, and must be 0 or more",
                           options.max_divergence);
  }
  options.group_by = request.group_by();
  WEFT_ASSIGN_OR_RETURN(options.filter, FromProto(request.filter()));
  return options;
}

absl::StatusOr<SignatureFamily> FamilyFor(const Call& call, const v1::ExtractRequest& request) {
  if (!request.has_collection()) return SignatureFamily::Create(FromProto(request.recipe()));
  WEFT_ASSIGN_OR_RETURN(const auto items, call.store.Open(request.collection()));
  return items->family();
}

const v1::Recipe& RecipeFor(const v1::CompareRequest& request) {
  if (request.has_recipe()) return request.recipe();
  return (request.a().has_signature() ? request.a() : request.b()).signature().recipe();
}

absl::StatusOr<Signature> SignatureFrom(const v1::CompareRequest::Operand& operand,
                                        const SignatureFamily& family) {
  if (operand.has_signature()) return FromProto(operand.signature(), family);
  if (operand.has_image()) return SignatureOf(FromProto(operand.image()), family);
  return InvalidArgument("Compare needs an image or a signature on both sides");
}

}  // namespace

absl::Status Handle(const Call& call, const v1::SearchRequest& request,
                    v1::SearchResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const SearchOptions options, OptionsFrom(request));
  WEFT_ASSIGN_OR_RETURN(const auto items, call.store.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const Signature query, FromProto(request.query(), *items));
  WEFT_ASSIGN_OR_RETURN(const SearchResult result, items->candidates().Nearest(query, options));
  for (const Hit& hit : result.hits) *response.add_hits() = ToProto(hit.item, hit.divergence);
  response.set_exact(result.exact);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ExtractRequest& request,
                    v1::ExtractResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family, FamilyFor(call, request));
  WEFT_ASSIGN_OR_RETURN(const Signature signature, SignatureOf(FromProto(request.image()), family));
  *response.mutable_signature() = ToProto(signature.data(), family);
  return absl::OkStatus();
}

absl::Status Handle(const Call& /*call*/, const v1::CompareRequest& request,
                    v1::CompareResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto family, SignatureFamily::Create(FromProto(RecipeFor(request))));
  WEFT_ASSIGN_OR_RETURN(const Signature a, SignatureFrom(request.a(), family));
  WEFT_ASSIGN_OR_RETURN(const Signature b, SignatureFrom(request.b(), family));
  response.set_divergence(family.space().Divergence(a.data(), b.data()));
  response.set_measure(ToProto(family.space().measure()));
  return absl::OkStatus();
}

}  // namespace weft::rpc
