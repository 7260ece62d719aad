// Divides examples into those to learn from and those to test on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/classify/examples.h"

namespace weft {

// Returns a group number for each example, which is equal for those with the same value of `key`.
// An example without the key, and every example if `key` is empty, is a group of its own.
std::vector<int> GroupsBy(const Examples& examples, std::string_view key);

// The sorted positions of the examples on each side.
struct Split {
  std::vector<int> train, test;
};

// Splits at random, given `groups` from GroupsBy. It keeps each group whole, and trains on as near
// `train_fraction` of each class as its groups allow. Every class is trained on, and tested too if
// it has a group to spare.
Split SplitExamples(const Examples& examples, std::span<const int> groups, double train_fraction,
                    Random& random);

}  // namespace weft
