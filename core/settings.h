// Typed reading of KEY=VALUE settings.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"

namespace weft {

// Each getter declares a key with its default, and returns the given value or that default.
// After a bad value the getters return defaults, and `Finish` reports the first fault.
class Settings {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;

  explicit Settings(Map given) : given_(std::move(given)) {}

  double Real(std::string_view key, double fallback, double low, double high);
  int Integer(std::string_view key, int fallback, int low, int high);
  // Returns nothing for the word "auto".
  std::optional<int> IntegerOrAuto(std::string_view key, std::optional<int> fallback, int low,
                                   int high);
  // Takes one or more numbers with commas or colons between them.
  std::vector<double> Reals(std::string_view key, const std::vector<double>& fallback, double low,
                            double high);
  bool Flag(std::string_view key, bool fallback);
  // Takes any text, such as the name of a model.
  std::string Text(std::string_view key, std::string_view fallback);

  // Takes one of the names in `choices`, and returns the value that goes with it.
  template <typename T>
  T Choice(std::string_view key, std::string_view fallback,
           std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices.begin()[ChoiceIndex(key, fallback, names)].second;
  }

  // Returns whether `key` is set to `word`, or is left out and means that `by_default`. If it
  // returns false, the caller goes on to read the key with another getter.
  bool Is(std::string_view key, std::string_view word, bool by_default);

  bool ok() const { return status_.ok(); }

  // Records a fault that no single getter can see.
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

  // Returns every declared key with its value in canonical form. Fails on a bad value, or on a
  // given key that `owner` never declared.
  absl::StatusOr<Map> Finish(std::string_view owner) const;

 private:
  const std::string* Given(std::string_view key) const;
  void Refuse(std::string_view key, std::string_view expected);
  std::size_t ChoiceIndex(std::string_view key, std::string_view fallback,
                          const std::vector<std::string_view>& names);

  Map given_;
  Map resolved_;
  absl::Status status_;
};

}  // namespace weft
