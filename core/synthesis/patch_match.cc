#include "core/synthesis/patch_match.h"

#include <algorithm>
#include <array>
#include <limits>

#include <oneapi/tbb/parallel_for.h>

namespace weft {
namespace {

constexpr int kHalf = simd::kPatchSide / 2, kHalfRow = simd::kPatchRow / 2;
// Candidates are compared this many at a time, in buffers on the stack.
constexpr int kBatch = 32;
// A new patch has no place of its own to improve on, so it tries up to this many at random.
constexpr int kGrowthGuesses = 2048;
// A patch's error is raised by this share for each fair share of use that its part of the exemplar
// has had.
constexpr float kOveruse = 0.35F;
const std::array<cv::Point, 8> kAround{
    {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}};

const cv::Vec3f& GuideAt(const cv::Mat3f& map, cv::Point pixel, cv::Size picture) {
  return map(static_cast<int>(std::int64_t{pixel.y} * map.rows / picture.height),
             static_cast<int>(std::int64_t{pixel.x} * map.cols / picture.width));
}

}  // namespace

struct PatchMatch::Search {
  cv::Point patch;
  simd::PatchTarget target;
  // The error that remains among the neighbours themselves, whatever the patch.
  float disagreement = 0;
  float total_weight = 0;
  cv::Point best;
  float least = std::numeric_limits<float>::infinity();
};

PatchMatch::PatchMatch(const PatchSource& source, const PatchGuide& guide, PatchLayout& layout,
                       int most_copied, std::uint64_t seed)
    : source_(source),
      guide_(guide),
      layout_(layout),
      most_alike_(std::max(1, most_copied / (layout.step() * layout.step()))),
      seed_(seed),
      half_(layout.step(), layout.step()),
      usage_cell_(std::max(layout.step() / 2, 8)) {
  usage_ = cv::Mat1i::zeros((source.size().height / usage_cell_) + 1,
                            (source.size().width / usage_cell_) + 1);
  usage_per_patch_ =
      static_cast<float>(usage_cell_ * usage_cell_) / static_cast<float>(source.corners().size());
  Random random(seed_);
  for (int y = 0; y < layout.grid().height; ++y) {
    for (int x = 0; x < layout.grid().width; ++x) {
      if (!layout.Placed({x, y})) continue;
      // A coarser patch's part may reach just outside the exemplar.
      cv::Point& centre = layout.Source({x, y});
      if (!source.Holds(centre - half_))
        centre = source.corners()[random.Below(static_cast<int>(source.corners().size()))] + half_;
      Count({x, y}, 1);
    }
  }
}

void PatchMatch::Count(cv::Point patch, int change) {
  const cv::Point shift = layout_.Shift(patch), centre = layout_.Source(patch);
  patches_with_shift_[{shift.x, shift.y}] += change;
  usage_(centre.y / usage_cell_, centre.x / usage_cell_) += change;
  placed_ += change;
}

bool PatchMatch::MayGrow(cv::Point shift) const {
  const auto found = patches_with_shift_.find(std::pair(shift.x, shift.y));
  return found == patches_with_shift_.end() || found->second < most_alike_;
}

void PatchMatch::Move(cv::Point patch, cv::Point centre) {
  if (layout_.Placed(patch)) {
    if (centre == layout_.Source(patch) || !MayGrow(centre - layout_.Centre(patch))) return;
    Count(patch, -1);
  }
  layout_.Source(patch) = centre;
  Count(patch, 1);
}

bool PatchMatch::OnSeam(cv::Point patch) const {
  return std::ranges::any_of(
      kAround, [&](cv::Point step) { return layout_.Shift(patch + step) != layout_.Shift(patch); });
}

// The sum of a patch's squared differences from its neighbours is, but for a constant, its weighted
// difference from their mean. Three of them overlap each of its quarters.
void PatchMatch::Aim(Search& search) const {
  const cv::Point corner = layout_.Centre(search.patch) - half_;
  for (const cv::Point side : {kAround[0], kAround[2], kAround[5], kAround[7]}) {
    const cv::Point quarter(side.x > 0 ? kHalf : 0, side.y > 0 ? kHalf : 0);
    std::array<int, kHalf * kHalfRow> sums{};
    int count = 0, squares = 0;
    for (const cv::Point step : {cv::Point(side.x, 0), cv::Point(0, side.y), side}) {
      if (!layout_.Placed(search.patch + step)) continue;
      const std::uint8_t* samples =
          source_.At(corner + (quarter * source_.stride()) + layout_.Shift(search.patch + step));
      for (int y = 0; y < kHalf; ++y, samples += source_.pitch()) {
        for (int i = 0; i < kHalfRow; ++i) {
          sums[(y * kHalfRow) + i] += samples[i];
          squares += samples[i] * samples[i];
        }
      }
      ++count;
    }
    const float share = 1.0F / static_cast<float>(std::max(count, 1));
    int squared_sums = 0;
    for (int y = 0; y < kHalf; ++y) {
      const int at = ((quarter.y + y) * simd::kPatchRow) + (quarter.x * simd::kPatchChannels);
      for (int i = 0; i < kHalfRow; ++i) {
        const int sum = sums[(y * kHalfRow) + i];
        search.target.values[at + i] = static_cast<float>(sum) * share;
        search.target.weights[at + i] = static_cast<float>(count);
        squared_sums += sum * sum;
      }
    }
    search.disagreement += static_cast<float>(squares) - (static_cast<float>(squared_sums) * share);
    search.total_weight += static_cast<float>(count * kHalf * kHalfRow);
  }
}

float PatchMatch::GuideGap(const Search& search, cv::Point centre) const {
  if (guide_.output.empty()) return 0;
  const cv::Vec3f gap = GuideAt(guide_.exemplar, centre, source_.size()) -
                        GuideAt(guide_.output, layout_.Centre(search.patch), layout_.output());
  return gap.dot(gap);
}

void PatchMatch::Try(Search& search, std::span<const cv::Point> centres) const {
  std::array<cv::Point, kBatch> kept;
  std::array<const std::uint8_t*, kBatch> samples;
  std::array<float, kBatch> errors;
  std::size_t count = 0;
  for (const cv::Point centre : centres) {
    if (!source_.Holds(centre - half_)) continue;
    kept[count] = centre;
    samples[count++] = source_.At(centre - half_);
  }
  simd::PatchDistances(search.target, std::span(samples).first(count), source_.pitch(),
                       errors.data());
  const float fair_use = 1 + (usage_per_patch_ * static_cast<float>(placed_));
  for (std::size_t i = 0; i < count; ++i) {
    const float error = (errors[i] + search.disagreement) / std::max(search.total_weight, 1.0F);
    if (error >= search.least) continue;
    const float use =
        static_cast<float>(usage_(kept[i].y / usage_cell_, kept[i].x / usage_cell_)) / fair_use;
    const float gap = GuideGap(search, kept[i]);
    const float cost =
        ((error + 1) * (1 + (kOveruse * use) + std::min(guide_.markup * gap, 1.0F))) +
        (guide_.penalty * gap);
    if (cost >= search.least) continue;
    const cv::Point shift = kept[i] - layout_.Centre(search.patch);
    if (!MayGrow(shift) && !(layout_.Placed(search.patch) && shift == layout_.Shift(search.patch)))
      continue;
    search.best = kept[i];
    search.least = cost;
  }
}

cv::Point PatchMatch::Propose(cv::Point patch, int guesses, Random& random) const {
  const auto anywhere = [&] {
    return source_.corners()[random.Below(static_cast<int>(source_.corners().size()))] + half_;
  };
  Search search{.patch = patch, .best = anywhere()};
  Aim(search);
  std::array<cv::Point, kBatch> centres;
  std::size_t count = 0;
  const auto inherit = [&](cv::Point from) {
    if (!layout_.Placed(from)) return;
    const cv::Point centre = layout_.Centre(patch) + layout_.Shift(from);
    if (std::ranges::count(std::span(centres).first(count), centre) == 0) centres[count++] = centre;
  };
  inherit(patch);
  for (const cv::Point step : kAround) inherit(patch + step);
  Try(search, std::span(centres).first(count));
  for (int done = 0; done < guesses; done += kBatch) {
    std::ranges::generate(centres, anywhere);
    Try(search, centres);
  }
  for (int radius = source_.stride(); radius > 0; radius /= 2) {
    std::ranges::transform(kAround, centres.begin(),
                           [&](cv::Point step) { return search.best + (step * radius); });
    Try(search, std::span(centres).first(kAround.size()));
  }
  return search.best;
}

void PatchMatch::Grow(Progress& progress) {
  const int guesses = std::min(static_cast<int>(source_.corners().size()) / 2, kGrowthGuesses);
  Random random(seed_, ++round_);
  for (int y = 0; y < layout_.grid().height && progress.Advance(); ++y) {
    for (int x = 0; x < layout_.grid().width; ++x) Move({x, y}, Propose({x, y}, guesses, random));
  }
}

void PatchMatch::Improve(int guesses, Progress& progress) {
  const cv::Size grid = layout_.grid();
  cv::Mat_<cv::Point> proposals(grid);
  // Patches of one parity do not overlap, so they can search at once.
  for (const cv::Point first :
       {cv::Point(0, 0), cv::Point(1, 1), cv::Point(1, 0), cv::Point(0, 1)}) {
    const std::uint64_t stream = ++round_ << 32;
    tbb::parallel_for(first.y, grid.height, 2, [&](int y) {
      if (!progress.Advance(first.x)) return;
      Random random(seed_, stream + y);
      for (int x = first.x; x < grid.width; x += 2)
        proposals(y, x) =
            OnSeam({x, y}) ? Propose({x, y}, guesses, random) : layout_.Source({x, y});
    });
    for (int y = first.y; y < grid.height && !progress.cancelled(); y += 2) {
      for (int x = first.x; x < grid.width; x += 2) Move({x, y}, proposals(y, x));
    }
  }
}

}  // namespace weft
