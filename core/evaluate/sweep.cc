#include "core/evaluate/sweep.h"

#include <algorithm>
#include <utility>

#include "core/evaluate/split.h"

namespace weft {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{4} << 30;
constexpr int kMostQueries = 2500;

// The keys of this table that the preset has, and that the user has not fixed.
SweepGrid DefaultGrid(const Recipe& given, const Recipe& resolved) {
  SweepGrid grid{{"sigma_g", {"0.6", "1", "1.6", "2.2"}},
                 {"sigma_t", {"1.6", "3", "5.1"}},
                 {"colour_weight", {"0", "1", "3", "10"}},
                 {"scales", {"1", "2", "3"}},
                 {"wavelet", {"db4", "dtcwt"}},
                 {"ridge", {"0.3", "1", "3"}}};
  std::erase_if(grid, [&](const auto& entry) {
    return !resolved.parameters.contains(entry.first) || given.parameters.contains(entry.first);
  });
  return grid;
}

absl::StatusOr<std::vector<Parameters>> Combinations(const SweepGrid& grid) {
  std::vector<Parameters> combinations(1);
  for (const auto& [key, values] : grid) {
    if (values.empty()) return InvalidArgument("the sweep of {} has no values", key);
    if (combinations.size() * values.size() > Sweep::kMaxCandidates) {
      return InvalidArgument("the sweep has over {} combinations", Sweep::kMaxCandidates);
    }
    for (const Parameters& shorter : std::exchange(combinations, {})) {
      for (const std::string& value : values) combinations.emplace_back(shorter)[key] = value;
    }
  }
  return combinations;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Sweep>> Sweep::Create(const Recipe& base, SweepGrid grid) {
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily given, SignatureFamily::Create(base));
  if (grid.empty()) grid = DefaultGrid(base, given.recipe());
  if (grid.empty()) return InvalidArgument("there is nothing to sweep; name a key and its values");
  auto sweep = std::make_unique<Sweep>();
  const auto add = [&](const SignatureFamily& family) {
    Trial trial{.family = family};
    for (const auto& [key, value] : family.recipe().parameters) {
      if (grid.contains(key)) trial.parameters[key] = value;
    }
    sweep->trials_.push_back(std::move(trial));
  };
  add(given);
  WEFT_ASSIGN_OR_RETURN(const std::vector<Parameters> combinations, Combinations(grid));
  for (const Parameters& combination : combinations) {
    Recipe recipe = base;
    for (const auto& [key, value] : combination) recipe.parameters[key] = value;
    WEFT_ASSIGN_OR_RETURN(const SignatureFamily family, SignatureFamily::Create(recipe));
    if (family.reading() != given.reading())
      return InvalidArgument(
          "a key for reading files cannot be swept; give it one value with --set");
    if (family.recipe() != given.recipe()) add(family);
  }
  return sweep;
}

absl::Status Sweep::Add(Item item, const Raster& raster) {
  Image image{.item = std::move(item)};
  std::size_t bytes = 0;
  for (const Trial& trial : trials_) {
    image.signatures.push_back(About(image.item.id, trial.family.Extract(raster)));
    bytes += trial.family.space().row_size() * sizeof(float);
  }
  if (std::ranges::none_of(image.signatures, &absl::StatusOr<Signature>::ok))
    return image.signatures.front().status();
  const std::scoped_lock lock(mutex_);
  bytes_ += bytes;
  if (bytes_ > kMaxBytes)
    return absl::OutOfRangeError(
        "the sweep's signatures take over 4 GB; use fewer images or values");
  images_.push_back(std::move(image));
  return absl::OkStatus();
}

absl::StatusOr<SweepResult> Sweep::Finish(const std::string& group_by, std::uint64_t seed,
                                          Progress& progress) {
  std::ranges::sort(images_, {}, [](const Image& image) -> auto& { return image.item.id; });
  SweepResult result{.best = -1};
  progress.Begin("scoring", trials_.size());
  for (std::size_t t = 0; t < trials_.size(); ++t, progress.Advance()) {
    SweepResult::Candidate& candidate = result.candidates.emplace_back();
    candidate.parameters = trials_[t].parameters;
    std::vector<IndexEntry> entries;
    for (const Image& image : images_) {
      candidate.status.Update(image.signatures[t].status());
      if (candidate.status.ok())
        entries.push_back({.item = &image.item, .row = image.signatures[t]->data()});
    }
    if (!candidate.status.ok()) continue;
    const Examples examples(trials_[t].family.space(), entries);
    Random random(seed);  // The same halves for every candidate.
    const Split split = SplitExamples(examples, GroupsBy(examples, group_by), 0.5, random);
    for (const auto& [half, scores] :
         {std::pair(&split.train, &candidate.tuning), {&split.test, &candidate.held_out}}) {
      const Examples subset = examples.Subset(*half);
      Progress step = progress.Within();
      WEFT_ASSIGN_OR_RETURN(*scores, ScoreRetrieval(subset, subset.Draw(kMostQueries, random),
                                                    GroupsBy(subset, group_by), step));
      if (examples.classes() < 2 || scores->queries == 0) {
        return FailedPrecondition(
            "tuning needs two labels, with four images or groups each; give a folder with one "
            "folder a class");
      }
    }
    if (result.best < 0 || candidate.tuning.anmrr < result.candidates[result.best].tuning.anmrr)
      result.best = static_cast<int>(t);
  }
  if (result.best < 0) return result.candidates.front().status;
  return result;
}

}  // namespace weft
