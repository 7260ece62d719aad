#include "core/evaluate/sweep.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/remedy.h"
#include "core/evaluate/split.h"
#include "core/evaluate/weights.h"

namespace weft {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{4} << 30;
// A sample of this many queries gives a rate a standard error of at most one point.
constexpr int kMostQueries = 2500;
// Learnt weights are scored on at most this many items, since each needs a second signature.
constexpr int kMostHeldOut = 20000;

// Returns the keys of this table that the preset has, and that the user has not fixed.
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

absl::StatusOr<RetrievalScores> ScoreHalf(const Examples& half, const std::string& group_by,
                                          std::uint64_t seed, Progress& progress) {
  Random random(seed, 1);
  Progress step = progress.Within();
  WEFT_ASSIGN_OR_RETURN(
      RetrievalScores scores,
      ScoreRetrieval(half, half.Draw(kMostQueries, random), GroupsBy(half, group_by), step));
  if (half.classes() < 2 || scores.queries == 0) {
    return FailedPrecondition(
        "tuning needs two labels, with four images or groups each; give a folder with one folder a "
        "class");
  }
  return scores;
}

// Splits the examples into a tuning half and a held-out half. The same items and seed give the same
// halves.
std::pair<Examples, Examples> Halves(const Examples& examples, const std::string& group_by,
                                     std::uint64_t seed) {
  Random random(seed);
  const Split split = SplitExamples(examples, GroupsBy(examples, group_by), 0.5, random);
  return {examples.Subset(split.train), examples.Subset(split.test)};
}

absl::Status CheckHasWeights(const Recipe& recipe) {
  if (recipe.parameters.contains("weights")) return absl::OkStatus();
  return FailedPrecondition("{} has no feature weights to learn; the multiscale presets do",
                            recipe.preset);
}

}  // namespace

absl::StatusOr<SweepResult> LearnWeights(const SignatureFamily& family,
                                         std::span<const IndexEntry> entries,
                                         const std::string& group_by, std::uint64_t seed,
                                         Progress& progress) {
  WEFT_RETURN_IF_ERROR(CheckHasWeights(family.recipe()));
  Settings given(family.recipe().parameters);
  const auto [tuning, all_held_out] = Halves(Examples(family.space(), entries), group_by, seed);
  Random random(seed, 2);
  const Examples held_out = all_held_out.Subset(all_held_out.Draw(kMostHeldOut, random));
  SweepResult result{
      .candidates = {{.parameters = {{"weights", family.recipe().parameters.at("weights")}}}, {}}};
  WEFT_ASSIGN_OR_RETURN(result.candidates[0].held_out,
                        ScoreHalf(held_out, group_by, seed, progress));
  WEFT_ASSIGN_OR_RETURN(
      const auto weights,
      FeatureWeights::Learn(tuning, given.Real("ridge", 1, 0, 100), random, progress));

  std::vector<Signature> rows(held_out.size());
  std::vector<IndexEntry> weighted(held_out.size());
  for (int i = 0; i < held_out.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(rows[i], weights.Apply(family.space(), held_out.row(i)));
    weighted[i] = {.item = held_out.entries()[i].item, .row = rows[i].data()};
  }
  WEFT_ASSIGN_OR_RETURN(result.candidates[1].held_out,
                        ScoreHalf(Examples(family.space(), weighted), group_by, seed, progress));
  std::vector<double> factors = weights.factors();
  if (!given.Is("weights", "default", true))
    std::ranges::transform(given.Reals("weights", {}, 0, 1e4), factors, factors.begin(),
                           std::multiplies());
  result.candidates[1].parameters["weights"] = fmt::format("{:.4g}", fmt::join(factors, ","));
  result.best = result.candidates[1].held_out.anmrr < result.candidates[0].held_out.anmrr ? 1 : 0;
  return result;
}

absl::StatusOr<std::unique_ptr<Sweep>> Sweep::ForLearning(const Recipe& base) {
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family, SignatureFamily::Create(base));
  WEFT_RETURN_IF_ERROR(CheckHasWeights(family.recipe()));
  auto sweep = std::make_unique<Sweep>();
  sweep->learns_ = true;
  sweep->trials_.push_back({.family = family});
  return sweep;
}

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
      return Advise(InvalidArgument("a key for reading files cannot be swept"),
                    remedy::kSetOneValue);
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
  const MutexLock lock(mutex_);
  bytes_ += bytes;
  if (bytes_ > kMaxBytes)
    return absl::OutOfRangeError(
        "the sweep's signatures take over 4 GB; use fewer images or values");
  images_.push_back(std::move(image));
  return absl::OkStatus();
}

absl::StatusOr<SweepResult> Sweep::Finish(const std::string& group_by, std::uint64_t seed,
                                          Progress& progress) {
  const MutexLock lock(mutex_);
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
    if (learns_) return LearnWeights(base(), entries, group_by, seed, progress);
    const auto [tuning, held_out] =
        Halves(Examples(trials_[t].family.space(), entries), group_by, seed);
    WEFT_ASSIGN_OR_RETURN(candidate.tuning, ScoreHalf(tuning, group_by, seed, progress));
    WEFT_ASSIGN_OR_RETURN(candidate.held_out, ScoreHalf(held_out, group_by, seed, progress));
    if (result.best < 0 || candidate.tuning.anmrr < result.candidates[result.best].tuning.anmrr)
      result.best = static_cast<int>(t);
  }
  if (result.best < 0) return result.candidates.front().status;
  return result;
}

}  // namespace weft
