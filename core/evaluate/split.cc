#include "core/evaluate/split.h"

#include <algorithm>
#include <map>

namespace weft {

std::vector<int> GroupsBy(const Examples& examples, std::string_view key) {
  std::map<std::string_view, int> first_with;
  std::vector<int> groups(examples.size());
  for (int i = 0; i < examples.size(); ++i) {
    const std::string* value = FieldOf(*examples.entries()[i].item, key);
    groups[i] = value == nullptr ? i : first_with.try_emplace(*value, i).first->second;
  }
  return groups;
}

Split SplitExamples(const Examples& examples, std::span<const int> groups, double train_fraction,
                    Random& random) {
  struct Count {
    double total = 0, train = 0, test = 0;
  };
  std::vector<Count> counts(examples.classes());
  std::vector<std::vector<int>> members(examples.size());
  for (int i = 0; i < examples.size(); ++i) {
    members[groups[i]].push_back(i);
    ++counts[examples.ClassOf(i)].total;
  }
  std::erase_if(members, [](const std::vector<int>& group) { return group.empty(); });
  random.Shuffle(members);

  Split split;
  for (const std::vector<int>& group : members) {
    std::map<int, double> sizes;
    for (const int example : group) ++sizes[examples.ClassOf(example)];
    bool first_to_train = false, last_to_test = false;
    double wanted = 0;
    for (const auto& [label, size] : sizes) {
      const Count& count = counts[label];
      first_to_train |= count.train == 0;
      last_to_test |= count.test == 0 && count.train + size == count.total;
      wanted += size * ((train_fraction * count.total) - count.train - (size / 2)) / count.total;
    }
    const bool train = first_to_train || (!last_to_test && wanted > 0);
    for (const auto& [label, size] : sizes)
      (train ? counts[label].train : counts[label].test) += size;
    std::ranges::copy(group, std::back_inserter(train ? split.train : split.test));
  }
  std::ranges::sort(split.train);
  std::ranges::sort(split.test);
  return split;
}

}  // namespace weft
