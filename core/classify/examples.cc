#include "core/classify/examples.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace weft {

Examples::Examples(const ModelSpace& space, std::span<const IndexEntry> entries) : space_(&space) {
  std::set<std::string> labels;
  for (const IndexEntry& entry : entries) {
    if (entry.item->label.empty()) continue;
    entries_.push_back(entry);
    labels.insert(entry.item->label);
  }
  labels_.assign(labels.begin(), labels.end());
  for (const IndexEntry& entry : entries_) classes_.push_back(ClassOf(*entry.item));
}

Examples::Examples(const ModelSpace& space, const IndexSnapshot& snapshot, const Filter& filter)
    : Examples(space, snapshot.Entries(filter)) {
  if (space.surrogates_are_exact()) index_ = snapshot;
}

std::vector<Neighbour> Examples::Nearest(const float* query, std::size_t k) const {
  // The index also holds items that are not examples. It beats a scan while few of those come
  // first, so it is asked for no more than one hit per this many examples.
  constexpr std::size_t kExamplesPerHit = 32;
  const auto is_other = [this](const Neighbour& hit) {
    return !std::ranges::binary_search(
        entries_, hit.entry.item->id, {},
        [](const IndexEntry& entry) -> auto& { return entry.item->id; });
  };
  const bool sketched = index_ && index_->unsketched() < entries_.size() / 2;
  for (std::size_t wanted = sketched ? k * ((3 * index_->size() / entries_.size()) - 2)
                                     : entries_.size();
       wanted < entries_.size() / kExamplesPerHit; wanted *= 4) {
    std::vector<Neighbour> hits = index_->Nearest(query, {.k = wanted}).hits;
    std::erase_if(hits, is_other);
    if (hits.size() < k) continue;
    hits.resize(k);
    return hits;
  }
  return NearestOf(*space_, query, entries_, k);
}

Examples Examples::Subset(std::span<const int> indexes) const {
  Examples subset(*space_, std::span<const IndexEntry>());
  if (std::ranges::is_sorted(indexes)) subset.index_ = index_;
  subset.labels_ = labels_;
  for (const int index : indexes) {
    subset.entries_.push_back(entries_[index]);
    subset.classes_.push_back(classes_[index]);
  }
  return subset;
}

int Examples::ClassOf(const Item& item) const {
  return static_cast<int>(std::ranges::lower_bound(labels_, item.label) - labels_.begin());
}

std::vector<std::vector<int>> Examples::Members() const {
  std::vector<std::vector<int>> members(classes());
  for (int example = 0; example < size(); ++example) members[classes_[example]].push_back(example);
  return members;
}

std::vector<int> Examples::Balanced(int count, Random& random) const {
  std::vector<std::vector<int>> members = Members();
  std::ranges::sort(members, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  std::vector<int> chosen;
  int classes_left = classes();
  for (std::vector<int>& of_class : members) {
    random.Shuffle(of_class);
    const auto share = std::max<std::ptrdiff_t>((count - std::ssize(chosen)) / classes_left--, 1);
    chosen.insert(chosen.end(), of_class.begin(),
                  of_class.begin() + std::min(share, std::ssize(of_class)));
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<int> Examples::Draw(int count, Random& random) const {
  std::vector<int> chosen(size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (size() <= count) return chosen;
  random.Shuffle(chosen);
  chosen.resize(count);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace weft
