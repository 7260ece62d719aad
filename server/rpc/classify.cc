#include "server/rpc/classify.h"

#include <array>

#include "core/classify/cluster.h"
#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

constexpr int kMaxQueries = 1000;

v1::Classification Answer(const Collection& collection, const TrainedClassifier& trained,
                          const v1::Query& query) {
  v1::Classification out;
  const absl::StatusOr<Signature> signature = FromProto(query, collection);
  if (!signature.ok()) {
    *out.mutable_error() = ToError(signature.status());
    return out;
  }
  const Prediction prediction = trained.Predict(*signature);
  const std::vector<std::string>& labels = trained.examples.labels();
  out.set_label(labels[prediction.label]);
  out.set_confidence(prediction.confidence);
  out.set_unknown(prediction.unknown);
  for (std::size_t c = 0; c < labels.size(); ++c)
    (*out.mutable_scores())[labels[c]] = prediction.scores[c];
  for (const Neighbour& neighbour : prediction.support)
    *out.add_neighbours() = ToProto(*neighbour.entry.item, neighbour.divergence);
  return out;
}

void Describe(const Classifiers::Found& found, v1::ClassifyResponse::Model& out) {
  const Classifier& classifier = found.trained->classifier;
  out.set_examples(found.trained->examples.size());
  out.set_held_out_accuracy(classifier.held_out_accuracy);
  out.set_newly_trained(found.newly_trained);
  out.set_k(classifier.k);
  if (classifier.method != ClassifierMethod::kSvm) return;
  out.set_kernel_width(classifier.svm.width);
  out.set_cost(classifier.svm.cost);
}

}  // namespace

absl::StatusOr<ClassifierOptions> FromProto(const v1::ClassifierOptions& options) {
  using Given = v1::ClassifierOptions;
  if (!Given::Method_IsValid(options.method()) || !Given::Kernel_IsValid(options.kernel())) {
    return InvalidArgument("this server does not know that method or kernel");
  }
  constexpr std::array kMethods{ClassifierMethod::kKnn, ClassifierMethod::kKnn,
                                ClassifierMethod::kSvm, ClassifierMethod::kBarycentre};
  const ClassifierMethod method = kMethods.at(options.method());
  if ((options.has_k() && method != ClassifierMethod::kKnn) ||
      (options.kernel() != Given::KERNEL_UNSPECIFIED && method != ClassifierMethod::kSvm)) {
    return InvalidArgument("k is for the method knn, and a kernel is for the method svm");
  }
  if (options.has_k() && (options.k() == 0 || options.k() > ClassifierOptions::kMaxK)) {
    return InvalidArgument("k is {}, and must be from 1 to {}", options.k(),
                           ClassifierOptions::kMaxK);
  }
  constexpr std::array kKernels{SvmKernel::kCauchy, SvmKernel::kCauchy, SvmKernel::kRoot,
                                SvmKernel::kThesis};
  return ClassifierOptions{.method = method,
                           .k = static_cast<int>(options.k()),
                           .kernel = kKernels.at(options.kernel())};
}

absl::Status Handle(const Call& call, const v1::ClassifyRequest& request,
                    v1::ClassifyResponse& response) {
  if (request.queries_size() > kMaxQueries) {
    return InvalidArgument("there are {} queries, and the limit is {} a call",
                           request.queries_size(), kMaxQueries);
  }
  WEFT_ASSIGN_OR_RETURN(const ClassifierOptions options, FromProto(request.options()));
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  Progress progress = SilentProgress(call);
  WEFT_ASSIGN_OR_RETURN(const Classifiers::Found found, collection->Classifier(options, progress));
  Describe(found, *response.mutable_model());
  for (int i = 0; i < request.queries_size(); ++i) response.add_results();
  return progress.ForEach("classifying", request.queries_size(), [&](int i) {
    *response.mutable_results(i) = Answer(*collection, *found.trained, request.queries(i));
  });
}

absl::Status Handle(const Call& call, const v1::ClusterRequest& request,
                    const Writer<v1::ClusterResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(const Filter filter, FromProto(request.filter()));
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, collection->Snapshot());
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(const auto clusters,
                        KMeans(collection->space(), snapshot.Entries(filter),
                               ClampedInt(request.groups()), request.seed(), progress));
  v1::ClusterResponse response;
  for (const Cluster& cluster : clusters) {
    v1::ClusterResponse::Cluster& out = *response.add_clusters();
    for (const Neighbour& member : cluster.members) {
      out.add_ids(member.entry.item->id);
      out.add_divergences(member.divergence);
    }
  }
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
