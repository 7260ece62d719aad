// Arguments that several commands take.
#pragma once

#include <string>
#include <vector>

#include "client/cli/command.h"

namespace weft::cli {

using TextMap = google::protobuf::Map<std::string, std::string>;

// Adds KEY=VALUE arguments to `into`. `flag` is for messages.
absl::Status ParsePairs(const std::string& flag, const std::vector<std::string>& pairs,
                        TextMap& into);

// Numbers with commas or spaces between them. Empty if anything else is there.
std::vector<double> ParseNumbers(const std::string& text);

// --signature and --set.
class RecipeFlags {
 public:
  void Declare(Flags& flags);

  absl::Status Fill(v1::Recipe& recipe) const;

 private:
  std::string preset_;
  std::vector<std::string> settings_;
};

// --method, -k and --kernel.
class ClassifierFlags {
 public:
  void Declare(Flags& flags);
  absl::Status Fill(v1::ClassifierOptions& options) const;

 private:
  std::string method_ = "knn", kernel_;
  std::optional<std::uint32_t> k_;
};

// --where and --bbox.
class FilterFlags {
 public:
  void Declare(Flags& flags);
  absl::Status Fill(v1::Filter& filter) const;
  // If a filter was given, says that it matched nothing, and how to write one.
  void ExplainNoMatch() const;

 private:
  std::vector<std::string> conditions_;
  std::string box_;
};

}  // namespace weft::cli
