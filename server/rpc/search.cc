#include "core/search/duplicates.h"
#include "core/search/ranking.h"
#include "server/compute.h"
#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "weft/v1/search.pb.h"

namespace weft::rpc {
namespace {

constexpr std::uint32_t kMaxHits = 100000, kMaxBatchHits = 1000000;
constexpr int kMaxExamples = 100, kMaxBatch = 1024;

absl::Status CheckDivergence(double largest) {
  if (largest >= 0) return absl::OkStatus();
  return InvalidArgument("the largest divergence is {}, and must be 0 or more", largest);
}

absl::StatusOr<SearchOptions> OptionsFrom(const v1::SearchRequest& request) {
  SearchOptions options{.exact = request.exact()};
  if (request.has_k()) options.k = request.k();
  if (options.k == 0 || options.k > kMaxHits) {
    return InvalidArgument("k is {}, and must be from 1 to {}", options.k, kMaxHits);
  }
  if (request.has_max_divergence()) options.max_divergence = request.max_divergence();
  WEFT_RETURN_IF_ERROR(CheckDivergence(options.max_divergence));
  options.group_by = request.group_by();
  WEFT_ASSIGN_OR_RETURN(options.filter, FromProto(request.filter()));
  return options;
}

absl::StatusOr<Question> QuestionFrom(const v1::SearchRequest& request,
                                      const Collection& collection) {
  if (!v1::Rerank_IsValid(request.rerank()))
    return InvalidArgument("this server knows no re-ranking {}",
                           static_cast<int>(request.rerank()));
  if (std::max(request.positives_size(), request.negatives_size()) > kMaxExamples) {
    return InvalidArgument("feedback takes at most {} positive and {} negative examples",
                           kMaxExamples, kMaxExamples);
  }
  Question question{.diffuse = request.rerank() == v1::RERANK_DIFFUSION};
  if (request.has_query() || request.positives().empty()) {
    WEFT_ASSIGN_OR_RETURN(question.positives.emplace_back(),
                          FromProto(request.query(), collection));
  }
  for (const auto& [examples, signatures] : {std::pair(&request.positives(), &question.positives),
                                             {&request.negatives(), &question.negatives}}) {
    for (const v1::Query& example : *examples) {
      WEFT_ASSIGN_OR_RETURN(signatures->emplace_back(), FromProto(example, collection));
    }
  }
  return question;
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
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const Question question, QuestionFrom(request, *collection));
  WEFT_ASSIGN_OR_RETURN(const Ranking ranking,
                        Rank(collection->space(), question, options,
                             std::bind_front(&Collection::Nearest, collection.get())));
  for (const auto& [neighbour, score] : ranking.hits) {
    v1::Hit& hit = *response.add_hits() = ToProto(*neighbour.entry.item, neighbour.divergence);
    if (score) hit.set_score(*score);
  }
  response.set_exact(ranking.exact);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::BatchSearchRequest& request,
                    v1::BatchSearchResponse& response) {
  std::uint64_t hits = 0;
  for (const v1::SearchRequest& one : request.requests()) hits += one.k();
  if (request.requests_size() > kMaxBatch || hits > kMaxBatchHits) {
    return InvalidArgument("a batch takes at most {} searches and {} hits; send several", kMaxBatch,
                           kMaxBatchHits);
  }
  while (response.results_size() < request.requests_size()) response.add_results();
  return SilentProgress(call).ForEach("", request.requests_size(), [&](int i) {
    v1::BatchSearchResponse::Result& result = *response.mutable_results(i);
    const absl::Status status =
        Guarded([&] { return Handle(call, request.requests(i), *result.mutable_response()); });
    if (!status.ok()) *result.mutable_error() = ToError(status);
  });
}

absl::Status Handle(const Call& call, const v1::FindDuplicatesRequest& request,
                    const Writer<v1::FindDuplicatesResponse>& write) {
  SearchOptions options{.max_divergence = request.max_divergence(), .exact = request.exact()};
  WEFT_RETURN_IF_ERROR(CheckDivergence(options.max_divergence));
  WEFT_ASSIGN_OR_RETURN(options.filter, FromProto(request.filter()));
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, collection->Snapshot());
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(const Duplicates found,
                        Duplicates::Find(collection->space(), snapshot, options, progress));
  v1::FindDuplicatesResponse response;
  for (const std::vector<Neighbour>& group : found.groups) {
    auto& members = *response.add_groups()->mutable_items();
    for (const Neighbour& member : group)
      *members.Add() = ToProto(*member.entry.item, member.divergence);
  }
  response.set_exact(found.exact);
  write(response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ExtractRequest& request,
                    v1::ExtractResponse& response) {
  std::shared_ptr<Collection> collection;
  if (request.has_collection()) {
    WEFT_ASSIGN_OR_RETURN(collection, call.collections.Open(request.collection()));
  }
  WEFT_ASSIGN_OR_RETURN(
      const SignatureFamily family,
      collection ? collection->family() : SignatureFamily::Create(FromProto(request.recipe())));
  const ImageInput image = FromProto(request.image());
  WEFT_ASSIGN_OR_RETURN(const Signature signature,
                        collection ? SignatureOf(image, *collection) : SignatureOf(image, family));
  *response.mutable_signature() =
      ToProto(family.space().ParametersOf(signature.data()), family.recipe());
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
