// Runs one call for each of the images or ids that a command was given.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/image_flags.h"
#include "client/cli/output.h"

namespace weft::cli {

// PATH... or --id.
class Queries {
 public:
  // Prints an answer. Called in the order of the queries, one at a time.
  using Print = std::function<void()>;
  // Makes the call. Several run at once. `name` is the query's path or id.
  using Ask = std::function<absl::StatusOr<Print>(const std::string& name, v1::Query query)>;

  void Declare(Flags& flags);

  const std::vector<std::string>& paths() const { return paths_; }
  const ImageFlags& image_flags() const { return image_; }

  // A query that fails is reported, as `blank` with its name and error in JSON, and the rest go on.
  absl::Status Run(const Context& context, const Json& blank, const Ask& ask) const;

 private:
  std::vector<std::string> paths_, ids_;
  ImageFlags image_;
};

}  // namespace weft::cli
