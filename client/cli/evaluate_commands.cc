#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/remedies.h"

namespace weft::cli {
namespace {

std::string Percent(double rate) { return fmt::format("{:5.1f} %", 100 * rate); }
std::string Percent(const v1::Spread& rate) {
  return fmt::format("{:5.1f} ± {:.1f} %", 100 * rate.mean(), 100 * rate.deviation());
}

void PrintEvaluation(const v1::Evaluation& result) {
  Table scores({"items", fmt::format("{} in {} classes", result.items(), result.classes_size())});
  if (!result.group_by().empty())
    scores.Add({"groups", fmt::format("{} by {}", result.groups(), result.group_by())});
  scores.Add({"queries", fmt::format("{}, each {} its own results", result.queries(),
                                     result.query_counts() ? "counted among" : "left out of")});
  scores.Add({"ANMRR", fmt::format("{:5.3f}", result.anmrr())});
  scores.Add({"ARR", Percent(result.arr())});
  scores.Add({"mean average precision", Percent(result.mean_average_precision())});
  for (const auto& cutoff : result.cutoffs()) {
    if (cutoff.k() != 10 && cutoff.k() != 100) continue;
    scores.Add({fmt::format("precision at {}", cutoff.k()), Percent(cutoff.precision())});
    scores.Add({fmt::format("recall at {}", cutoff.k()), Percent(cutoff.recall())});
  }
  if (result.has_resampled_arr())
    scores.Add(
        {fmt::format("ARR, {} a class", result.resample_size()), Percent(result.resampled_arr())});
  Table classes(result.has_accuracy()
                    ? std::vector<std::string>{"LABEL", "ITEMS", "ARR", "PRODUCER'S", "USER'S",
                                               "MOST TAKEN FOR"}
                    : std::vector<std::string>{"LABEL", "ITEMS", "ARR"});
  if (result.has_accuracy()) {
    scores.Add({fmt::format("accuracy, {}", Counted(result.splits(), "split")),
                Percent(result.accuracy())});
    scores.Add({"kappa", fmt::format("{:5.3f} ± {:.3f}", result.kappa().mean(),
                                     result.kappa().deviation())});
  }
  for (int c = 0; c < result.classes_size(); ++c) {
    const v1::Evaluation::Class& of_class = result.classes(c);
    std::vector row{of_class.label(), fmt::format("{:5}", of_class.items()),
                    Percent(of_class.arr())};
    if (result.has_accuracy()) {
      std::vector mistakes(of_class.confusion().begin(), of_class.confusion().end());
      mistakes[c] = 0;
      const auto worst = std::ranges::max_element(mistakes);
      row.insert(
          row.end(),
          {Percent(of_class.producers_accuracy()), Percent(of_class.users_accuracy()),
           *worst == 0 ? "" : result.classes(static_cast<int>(worst - mistakes.begin())).label()});
    }
    classes.Add(row);
  }
  scores.Print();
  fmt::print("\n");
  classes.Print();
}

class Evaluate : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    filter_.Declare(flags);
    classifier_.Declare(flags);
    flags.Optional("--group-by", &group_by_,
                   "A metadata key; items that share its value stay on one side of every split");
    flags.Optional("--exclude-query", &exclude_query_, "Leave a query out of its own results");
    flags.Optional("--splits", &splits_, "Seeded splits for classification; 0 skips it");
    flags.Optional("--train-fraction", &train_fraction_, "The share of each class to train on");
    flags.Optional("--resample-size", &resample_size_, "Items a class in the resampling protocol");
    flags.Optional("--resample-rounds", &resample_rounds_, "Its rounds; 0 skips it");
    flags.Optional("--seed", &seed_, "For the splits and the resampling");
    flags.Optional("--report", &report_, "Write an HTML report with plots to this file");
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(filter_.Fill(*request_.mutable_filter()));
    WEFT_RETURN_IF_ERROR(classifier_.Fill(*request_.mutable_classifier()));
    if (group_by_) request_.set_group_by(*group_by_);
    request_.set_exclude_query(exclude_query_);
    request_.set_splits(splits_);
    request_.set_train_fraction(train_fraction_);
    request_.set_resample_size(resample_size_);
    request_.set_resample_rounds(resample_rounds_);
    request_.set_seed(seed_);
    request_.set_with_html(!report_.empty());
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Evaluate(request_, ProgressBar()));
    context.json ? PrintJson(ToJson(response.evaluation()))
                 : PrintEvaluation(response.evaluation());
    return report_.empty() ? absl::OkStatus() : WriteFile(report_, response.html());
  }

 private:
  v1::EvaluateRequest request_;
  FilterFlags filter_;
  ClassifierFlags classifier_;
  std::optional<std::string> group_by_;
  bool exclude_query_ = false;
  std::uint32_t splits_ = 10, resample_size_ = 25, resample_rounds_ = 100, seed_ = 0;
  double train_fraction_ = 0.5;
  std::string report_;
};

void PrintTuning(const v1::Tuning& tuning) {
  Table table({"PARAMETERS", "TUNING ANMRR", "HELD-OUT ANMRR", "HELD-OUT ARR"});
  const v1::Tuning::Candidate& best = tuning.candidates(static_cast<int>(tuning.best()));
  for (const v1::Tuning::Candidate& candidate : tuning.candidates()) {
    const std::string note = fmt::format("{}{}", &candidate == &best ? "best " : "",
                                         &candidate == &tuning.candidates(0) ? "(start)" : "");
    if (candidate.has_error()) {
      table.Add({Pairs(candidate.parameters()), "", "", "", Explained(candidate.error())});
    } else {
      table.Add({Pairs(candidate.parameters()), fmt::format("{:12.3f}", candidate.tuning_anmrr()),
                 fmt::format("{:14.3f}", candidate.held_out_anmrr()),
                 fmt::format("{:>12}", Percent(candidate.held_out_arr())), note});
    }
  }
  table.Print();
  std::string flags;
  for (const auto& [key, value] : Sorted(best.parameters()))
    flags += fmt::format(" --set {}={}", key, value);
  fmt::print("\nBest on the tuning half:{}\nIts ANMRR on the held-out half is {:.3f}.\n", flags,
             best.held_out_anmrr());
}

void PrintLearning(const v1::Tuning& tuning) {
  Table table({"WEIGHTS", "HELD-OUT ANMRR", "HELD-OUT ARR"});
  for (const v1::Tuning::Candidate& candidate : tuning.candidates()) {
    table.Add({table.size() == 1 ? "as given" : "learnt",
               fmt::format("{:14.3f}", candidate.held_out_anmrr()),
               fmt::format("{:>12}", Percent(candidate.held_out_arr()))});
  }
  table.Print();
  if (tuning.best() == 0)
    return fmt::print(
        "\nLearning does not help on the held-out half. Keep the weights as they are.\n");
  fmt::print("\nTo use them, add this to `weft create` or `weft rebuild`:\n--set {}\n",
             Pairs(tuning.candidates(1).parameters()));
}

class Tune : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("FOLDER", &folders_, "Images, with one folder a class");
    flags.Optional("--learn", &learn_, "Learn the feature weights instead of sweeping");
    flags.Optional("--collection", &collection_,
                   "Learn them from this collection's labels, in place of a folder");
    flags.Optional("--group-by", &group_by_,
                   "With --collection: scene or a metadata key whose items stay in one half");
    recipe_.Declare(flags);
    flags.Optional("--sweep", &sweep_,
                   "KEY=A,B,...: values to try; by default, the preset's most sensitive keys");
    flags.Optional(
        "--group-by-folder", &by_folder_,
        "Keep the images of one folder within a class, such as a specimen's, in one half");
    flags.Optional("--seed", &seed_,
                   "For dividing the images into a tuning half and a held-out half");
  }

  absl::Status Run(const Context& context) override {
    TuneJob job;
    WEFT_RETURN_IF_ERROR(FillSettings(job.settings));
    if (folders_.empty() == collection_.empty())
      return WrongUsage("give either a FOLDER or --collection");
    WEFT_ASSIGN_OR_RETURN(const std::vector<FoundFile> files,
                          folders_.empty() ? std::vector<FoundFile>() : FindImages(folders_));
    job.count = folders_.empty() ? 1 : files.size();
    job.load = [&](std::size_t index) -> absl::StatusOr<v1::TuneRequest> {
      v1::TuneRequest request;
      if (folders_.empty()) return request;
      WEFT_ASSIGN_OR_RETURN(*request.mutable_image(), ReadImage(files[index]));
      request.set_id(request.image().name());
      request.set_label(files[index].label);
      (*request.mutable_metadata())["folder"] = PathText(files[index].path.parent_path());
      return request;
    };
    WEFT_ASSIGN_OR_RETURN(const v1::Tuning tuning, context.client.Tune(job, ProgressBar()));
    for (const v1::Error& error : tuning.skipped()) Say(Explained(error));
    context.json           ? PrintJson(ToJson(tuning))
    : job.settings.learn() ? PrintLearning(tuning)
                           : PrintTuning(tuning);
    return tuning.skipped().empty()
               ? absl::OkStatus()
               : Aborted("left out {}", Counted(tuning.skipped_size(), "image"));
  }

 private:
  absl::Status FillSettings(v1::TuneRequest::Settings& settings) const {
    WEFT_RETURN_IF_ERROR(recipe_.Fill(*settings.mutable_recipe()));
    TextMap axes;
    WEFT_RETURN_IF_ERROR(ParsePairs("--sweep", sweep_, axes));
    for (const auto& [key, values] : axes) {
      v1::TuneRequest::Axis& axis = *settings.add_sweep();
      axis.set_key(key);
      for (const absl::string_view value : absl::StrSplit(values, ','))
        axis.add_values(std::string(absl::StripAsciiWhitespace(value)));
    }
    settings.set_group_by(by_folder_ ? "folder" : group_by_);
    settings.set_learn(learn_ || !collection_.empty());
    settings.set_collection(collection_);
    settings.set_seed(seed_);
    return absl::OkStatus();
  }

  std::vector<std::string> folders_, sweep_;
  RecipeFlags recipe_;
  std::string collection_, group_by_;
  bool learn_ = false, by_folder_ = false;
  std::uint32_t seed_ = 0;
};

}  // namespace

std::vector<CommandEntry> EvaluateCommands() {
  return {{"evaluate", "Score retrieval and classification on a collection's labels",
           std::make_shared<Evaluate>()},
          {"tune", "Find the signature parameters that suit labelled images",
           std::make_shared<Tune>()}};
}

}  // namespace weft::cli
