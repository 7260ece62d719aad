#include "client/cli/queries.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "client/cli/files.h"
#include "client/cli/many_calls.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/remedies.h"

namespace weft::cli {

void Queries::Declare(Flags& flags) {
  flags.Optional("PATH", &paths_, "Images, and folders to walk; each image is one query");
  flags.Optional("--id", &ids_, "Use this stored item as a query");
  image_.Declare(flags);
}

absl::Status Queries::Run(const Context& context, const Json& blank, const Ask& ask) const {
  if (paths_.empty() == ids_.empty()) return WrongUsage("give either images or --id");
  WEFT_ASSIGN_OR_RETURN(const v1::Image base_image, image_.BaseImage());
  if (!ids_.empty() && base_image.has_region())
    return WrongUsage("a region needs an image; a stored item keeps only its signature");
  std::vector<FoundFile> files;
  if (!paths_.empty()) {
    WEFT_ASSIGN_OR_RETURN(files, FindImages(paths_));
  }
  const std::size_t count = files.size() + ids_.size();
  const auto answer = [&](std::size_t index, const std::string& name) -> absl::StatusOr<Print> {
    v1::Query query;
    if (files.empty()) {
      query.set_id(name);
    } else {
      WEFT_ASSIGN_OR_RETURN(*query.mutable_image(), ReadImage(files[index], base_image));
    }
    return ask(name, std::move(query));
  };
  // A query's own fault names it. Any other would come back for every query, so it ends the run.
  const auto affects_all = [&](const absl::Status& status, const std::string& name) {
    const std::string mention = files.empty() ? fmt::format("item '{}'", name) : name + ": ";
    return !MessageOf(status).contains(mention);
  };

  Progress progress;
  absl::Status fatal, last_failure;
  std::size_t failed = 0;
  InParallelThenInOrder(count, [&](std::size_t index) {
    std::string name = files.empty() ? ids_[index] : PathText(files[index].path);
    absl::StatusOr<Print> print = answer(index, name);
    return [&, index, name = std::move(name), print = std::move(print)] {
      progress.Clear();
      if (print.ok()) {
        (*print)();
      } else if (affects_all(print.status(), name)) {
        fatal = print.status();
      } else {
        ++failed;
        last_failure = print.status();
        Json line = {{"query", name}};
        line.update(blank);
        line["error"] = Explained(last_failure);
        if (context.json) PrintJson(line);
        if (count > 1) Say(Explained(last_failure));
      }
      progress.Show("asking", index + 1, count);
      return fatal.ok();
    };
  });
  WEFT_RETURN_IF_ERROR(fatal);
  return count == 1 || failed == 0 ? last_failure
                                   : Aborted("{} of {} queries failed", failed, count);
}

}  // namespace weft::cli
