// Dividing examples into those to learn from and those to test on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/classify/examples.h"

namespace weft {

// One number an example, equal for those with the same value of `key`. An example without the key,
// and every example if `key` is empty, is a group of its own.
std::vector<int> GroupsBy(const Examples& examples, std::string_view key);

struct Split {
  std::vector<int> train, test;
};

// Keeps each group whole, and gives each class as near `train_fraction` as its groups allow. Every
// class is trained on, and tested too if it has a group to spare.
Split SplitExamples(const Examples& examples, std::span<const int> groups, double train_fraction,
                    Random& random);

}  // namespace weft
