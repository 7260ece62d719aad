#include <algorithm>

#include "core/evaluate/plots.h"
#include "core/evaluate/report.h"
#include "server/rpc/classify.h"
#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

absl::StatusOr<EvaluationOptions> OptionsFrom(const v1::EvaluateRequest& request) {
  EvaluationOptions options{.group_by = request.group_by(),
                            .exclude_query = request.exclude_query(),
                            .seed = request.seed()};
  if (request.has_resample_size()) options.resample_size = ClampedInt(request.resample_size());
  if (request.has_resample_rounds())
    options.resample_rounds = ClampedInt(request.resample_rounds());
  if (request.has_splits()) options.splits = ClampedInt(request.splits());
  if (request.has_train_fraction()) options.train_fraction = request.train_fraction();
  WEFT_ASSIGN_OR_RETURN(options.classifier, FromProto(request.classifier()));
  return options;
}

void Fill(const Spread& spread, v1::Spread* out) {
  out->set_mean(spread.mean);
  out->set_deviation(spread.deviation);
}

void FillRetrieval(const Evaluation& evaluation, v1::Evaluation& out) {
  const RetrievalScores& scores = evaluation.retrieval;
  out.set_groups(evaluation.groups);
  out.set_queries(scores.queries);
  out.set_query_counts(evaluation.query_counts);
  out.set_arr(scores.arr);
  out.set_anmrr(scores.anmrr);
  out.set_mean_average_precision(scores.map);
  for (const RetrievalScores::Cutoff& cutoff : scores.cutoffs) {
    v1::Evaluation::Cutoff& point = *out.add_cutoffs();
    point.set_k(cutoff.k);
    point.set_precision(cutoff.precision);
    point.set_recall(cutoff.recall);
  }
  for (std::size_t c = 0; c < evaluation.labels.size(); ++c) {
    v1::Evaluation::Class& of_class = *out.add_classes();
    of_class.set_label(evaluation.labels[c]);
    of_class.set_items(evaluation.class_sizes[c]);
    of_class.set_arr(scores.arr_by_class[c]);
  }
  if (!evaluation.resampled_arr) return;
  out.set_resample_size(evaluation.resample_size);
  Fill(*evaluation.resampled_arr, out.mutable_resampled_arr());
}

void FillClassification(const ClassificationScores& scores, v1::Evaluation& out) {
  Fill(scores.accuracy, out.mutable_accuracy());
  Fill(scores.kappa, out.mutable_kappa());
  for (int c = 0; c < out.classes_size(); ++c) {
    v1::Evaluation::Class& of_class = *out.mutable_classes(c);
    Fill(scores.producers_accuracy[c], of_class.mutable_producers_accuracy());
    Fill(scores.users_accuracy[c], of_class.mutable_users_accuracy());
    const auto row = scores.confusion.begin() + (c * out.classes_size());
    of_class.mutable_confusion()->Add(row, row + out.classes_size());
  }
}

}  // namespace

absl::Status Handle(const Call& call, const v1::EvaluateRequest& request,
                    const Writer<v1::EvaluateResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(EvaluationOptions options, OptionsFrom(request));
  WEFT_ASSIGN_OR_RETURN(const Filter filter, FromProto(request.filter()));
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, collection->Snapshot());
  const Examples examples(collection->space(), snapshot, filter);
  const auto is_tile = [](const IndexEntry& entry) {
    return entry.item->placement != nullptr && !entry.item->placement->scene.empty();
  };
  if (!request.has_group_by() && std::ranges::any_of(examples.entries(), is_tile))
    options.group_by = kSceneKey;
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(const Evaluation evaluation, Evaluate(examples, options, progress));

  v1::EvaluateResponse response;
  v1::Evaluation& out = *response.mutable_evaluation();
  out.set_items(examples.size());
  out.set_group_by(options.group_by);
  out.set_splits(options.splits);
  FillRetrieval(evaluation, out);
  if (evaluation.classification) FillClassification(*evaluation.classification, out);
  if (request.with_html())
    response.set_html(
        HtmlReport(request.collection(), collection->family().recipe(), options, evaluation));
  if (request.with_plots()) {
    response.set_precision_recall_svg(PrecisionRecallPlot(evaluation.retrieval.cutoffs));
    // A larger matrix cannot be read at the size of a screen.
    constexpr std::size_t kMostLabelsDrawn = 100;
    if (evaluation.classification && evaluation.labels.size() <= kMostLabelsDrawn)
      response.set_confusion_svg(
          ConfusionPlot(evaluation.labels, evaluation.classification->confusion));
  }
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
