#include "client/cli/arguments.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "client/cli/output.h"

namespace weft::cli {
namespace {

constexpr const char* kFilterHelp =
    "KEY=VALUE, KEY>=NUMBER or KEY<=NUMBER, on label or a metadata key; repeat KEY=VALUE to allow "
    "several values";

std::string Trimmed(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::Status AddCondition(const std::string& text, v1::Filter& filter) {
  absl::Status malformed = WrongUsage(fmt::format("--where {} is not {}", text, kFilterHelp));
  const std::size_t sign = text.find_first_of("<>="), equals = text.find('=');
  if (sign == 0 || equals == std::string::npos || equals > sign + 1 || text[sign - 1] == '!')
    return malformed;
  const std::string key = Trimmed(text.substr(0, sign)), value = Trimmed(text.substr(equals + 1));
  const auto same_test = [&](const v1::Condition& other) {
    return other.key() == key && other.has_one_of();
  };
  const auto earlier = std::ranges::find_if(*filter.mutable_conditions(), same_test);
  v1::Condition& condition =
      sign == equals && earlier != filter.conditions().end() ? *earlier : *filter.add_conditions();
  condition.set_key(key);
  double number = 0;
  if (sign == equals) {
    condition.mutable_one_of()->add_values(value);
  } else if (!absl::SimpleAtod(value, &number)) {
    return malformed;
  } else if (text[sign] == '>') {
    condition.mutable_range()->set_min(number);
  } else {
    condition.mutable_range()->set_max(number);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParsePairs(const std::string& flag, const std::vector<std::string>& pairs,
                        TextMap& into) {
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos)
      return WrongUsage(fmt::format("{} {} is not KEY=VALUE", flag, pair));
    into[Trimmed(pair.substr(0, equals))] = Trimmed(pair.substr(equals + 1));
  }
  return absl::OkStatus();
}

std::vector<double> ParseNumbers(const std::string& text) {
  std::vector<double> numbers;
  for (const absl::string_view part :
       absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    if (!absl::SimpleAtod(part, &numbers.emplace_back())) return {};
  }
  return numbers;
}

void RecipeFlags::Declare(Flags& flags) {
  flags.Optional("--signature", &preset_, "The preset; multiscale by default");
  flags.Optional("--set", &settings_, "KEY=VALUE: changes one of the preset's parameters");
}

absl::Status RecipeFlags::Fill(v1::Recipe& recipe) const {
  recipe.set_preset(preset_);
  return ParsePairs("--set", settings_, *recipe.mutable_parameters());
}

void ClassifierFlags::Declare(Flags& flags) {
  flags.Optional("--method", &method_, "knn (the default), svm or barycentre");
  flags.Optional("-k", &k_, "Neighbours that vote; by default chosen by leave-one-out");
  flags.Optional("--kernel", &kernel_, "For svm: cauchy (the default), root or thesis");
}

absl::Status ClassifierFlags::Fill(v1::ClassifierOptions& options) const {
  auto method = v1::ClassifierOptions::METHOD_UNSPECIFIED;
  if (!v1::ClassifierOptions::Method_Parse("METHOD_" + absl::AsciiStrToUpper(method_), &method))
    return WrongUsage("--method takes knn, svm or barycentre");
  auto kernel = v1::ClassifierOptions::KERNEL_UNSPECIFIED;
  if (!kernel_.empty() &&
      !v1::ClassifierOptions::Kernel_Parse("KERNEL_" + absl::AsciiStrToUpper(kernel_), &kernel)) {
    return WrongUsage("--kernel takes cauchy, root or thesis");
  }
  options.set_method(method);
  options.set_kernel(kernel);
  if (k_) options.set_k(*k_);
  return absl::OkStatus();
}

void FilterFlags::Declare(Flags& flags) {
  flags.Optional("--where", &conditions_, kFilterHelp);
  flags.Optional(
      "--bbox", &box_,
      "WEST,SOUTH,EAST,NORTH in WGS 84 degrees: only items that lie at least partly within");
}

absl::Status FilterFlags::Fill(v1::Filter& filter) const {
  for (const std::string& text : conditions_) WEFT_RETURN_IF_ERROR(AddCondition(text, filter));
  if (box_.empty()) return absl::OkStatus();
  const std::vector<double> sides = ParseNumbers(box_);
  if (sides.size() != 4)
    return WrongUsage(fmt::format("--bbox {} is not WEST,SOUTH,EAST,NORTH", box_));
  v1::Filter::GeoBox& box = *filter.mutable_within();
  box.set_west(sides[0]);
  box.set_south(sides[1]);
  box.set_east(sides[2]);
  box.set_north(sides[3]);
  return absl::OkStatus();
}

void FilterFlags::ExplainNoMatch() const {
  if (!conditions_.empty()) Say(fmt::format("nothing matches; --where takes {}", kFilterHelp));
}

}  // namespace weft::cli
