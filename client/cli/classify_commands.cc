#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/queries.h"

namespace weft::cli {
namespace {

Json JsonOf(const std::string& query, const v1::Classification& result) {
  return {{"query", query},
          {"label", result.label()},
          {"confidence", result.confidence()},
          {"unknown", result.unknown()},
          {"scores", Sorted(result.scores())},
          {"neighbours", HitsToJson(result.neighbours())}};
}

void SayTrained(const v1::ClassifyResponse::Model& model) {
  const std::string method = model.k() > 0 ? fmt::format("k-NN with k = {}", model.k())
                                           : fmt::format("an SVM with width {:.3g} and C = {}",
                                                         model.kernel_width(), model.cost());
  Say(fmt::format("trained {} on {}; {:.1f} % right on held-out items", method,
                  Counted(model.examples(), "item"), 100 * model.held_out_accuracy()));
}

class Classify : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", common_.mutable_collection(),
                   "The collection whose labelled items are the examples");
    queries_.Declare(flags);
    classifier_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(classifier_.Fill(*common_.mutable_options()));
    Table table({"QUERY", "LABEL", "CONFIDENCE"});
    const auto ask = [&](const std::string& name,
                         v1::Query query) -> absl::StatusOr<Queries::Print> {
      v1::ClassifyRequest request = common_;
      *request.add_queries() = std::move(query);
      WEFT_ASSIGN_OR_RETURN(auto response, context.client.Classify(request));
      WEFT_RETURN_IF_ERROR(ToStatus(response.results(0).error()));
      return [&, name, response = std::move(response)] {
        const v1::Classification& result = response.results(0);
        if (response.model().newly_trained()) SayTrained(response.model());
        if (context.json) return PrintJson(JsonOf(name, result));
        table.Add({name, result.label(), fmt::format("{:10.3f}", result.confidence()),
                   result.unknown() ? "unknown: far from every class" : ""});
      };
    };
    absl::Status status = queries_.Run(context, {{"label", ""}, {"confidence", 0}}, ask);
    if (table.size() > 1) table.Print();
    return status;
  }

 private:
  v1::ClassifyRequest common_;
  Queries queries_;
  ClassifierFlags classifier_;
};

}  // namespace

std::vector<CommandEntry> ClassifyCommands() {
  return {{"classify", "Label images from a collection's labelled items",
           std::make_shared<Classify>()}};
}

}  // namespace weft::cli
