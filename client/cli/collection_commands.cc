#include <unistd.h>

#include <iostream>

#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/remedies.h"

namespace weft::cli {
namespace {

Json JsonOf(const v1::Collection& collection) {
  Json json{{"name", collection.name()},
            {"items", collection.item_count()},
            {"signature", collection.recipe().preset()},
            {"version", collection.recipe().version()},
            {"parameters", Sorted(collection.recipe().parameters())},
            {"measure", collection.measure() == v1::MEASURE_JEFFREY ? "jeffrey" : "geodesic"},
            {"pixel_size", collection.pixel_size()},
            {"keep_originals", collection.keep_originals()}};
  if (collection.has_problem()) json["problem"] = Explained(collection.problem());
  return json;
}

absl::StatusOr<v1::DescribeCollectionResponse> DescribeNamed(const Context& context,
                                                             const std::string& name) {
  v1::DescribeCollectionRequest request;
  request.set_name(name);
  return context.client.DescribeCollection(request);
}

class Health : public Command {
 public:
  void Declare(Flags& /*flags*/) override {}

  absl::Status Run(const Context& context) override {
    WEFT_ASSIGN_OR_RETURN(const v1::GetStatusResponse response, context.client.GetStatus());
    const char* status = response.read_only() ? "read-only" : "serving";
    Json line{{"status", status}};
    if (!context.json) fmt::print("{}\n", status);
    for (const auto& trouble : response.troubles()) {
      line["troubles"].push_back(ToJson(trouble));
      if (!context.json) fmt::print("{}: {}\n", trouble.cause(), Printable(trouble.message()));
    }
    if (context.json) PrintJson(line);
    return absl::OkStatus();
  }
};

class Create : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_name(), "The new collection");
    recipe_.Declare(flags);
    flags.Optional("--keep-originals", &keep_originals_,
                   "Store each file, and not only its thumbnail");
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(recipe_.Fill(*request_.mutable_recipe()));
    request_.set_keep_originals(keep_originals_);
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.CreateCollection(request_));
    if (context.json) PrintJson(JsonOf(response.collection()));
    Say(fmt::format("created collection '{}' with the {} signature", request_.name(),
                    response.collection().recipe().preset()));
    return absl::OkStatus();
  }

 private:
  v1::CreateCollectionRequest request_;
  RecipeFlags recipe_;
  bool keep_originals_ = false;
};

class Collections : public Command {
 public:
  void Declare(Flags& /*flags*/) override {}

  absl::Status Run(const Context& context) override {
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.ListCollections({}));
    Table table({"NAME", "ITEMS", "SIGNATURE"});
    for (const v1::Collection& collection : response.collections()) {
      if (context.json) PrintJson(JsonOf(collection));
      table.Add({collection.name(), std::to_string(collection.item_count()),
                 collection.recipe().preset()});
    }
    if (!context.json) table.Print();
    for (const v1::Collection& collection : response.collections()) {
      if (collection.has_problem())
        Say(fmt::format("'{}' cannot be used: {}", collection.name(),
                        Explained(collection.problem())));
    }
    return absl::OkStatus();
  }
};

class Describe : public Command {
 public:
  void Declare(Flags& flags) override { flags.Required("NAME", &name_, "The collection"); }

  absl::Status Run(const Context& context) override {
    WEFT_ASSIGN_OR_RETURN(const auto response, DescribeNamed(context, name_));
    const v1::Collection& collection = response.collection();
    if (context.json) {
      Json line = JsonOf(collection);
      line["labels"] = Sorted(response.labels());
      PrintJson(line);
      return absl::OkStatus();
    }
    Table table({"name", collection.name()});
    if (collection.has_problem()) table.Add({"cannot be used", Explained(collection.problem())});
    table.Add({"items", std::to_string(collection.item_count())});
    if (collection.pixel_size() > 0)
      table.Add({"first pixel size", fmt::format("{:.4g} m", collection.pixel_size())});
    table.Add({"originals", collection.keep_originals() ? "kept" : "not kept"});
    table.Add({"signature", fmt::format("{}, version {}", collection.recipe().preset(),
                                        collection.recipe().version())});
    for (const auto& [key, value] : Sorted(collection.recipe().parameters()))
      table.Add({"  " + key, value});
    if (!response.labels().empty()) table.Add({"labels"});
    for (const auto& [label, count] : Sorted(response.labels())) {
      table.Add({"  " + (label.empty() ? "(none)" : label), std::to_string(count)});
    }
    table.Print();
    return absl::OkStatus();
  }

 private:
  std::string name_;
};

class Drop : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_name(), "The collection");
    flags.Optional("-y,--yes", &yes_, "Do not ask first");
  }

  absl::Status Run(const Context& context) override {
    if (!yes_) WEFT_RETURN_IF_ERROR(Confirm(context));
    WEFT_RETURN_IF_ERROR(context.client.DropCollection(request_).status());
    Say(fmt::format("dropped collection '{}'", request_.name()));
    return absl::OkStatus();
  }

 private:
  absl::Status Confirm(const Context& context) const {
    const auto response = DescribeNamed(context, request_.name());
    // A damaged collection cannot be counted, and can still be dropped.
    if (!absl::IsDataLoss(response.status())) WEFT_RETURN_IF_ERROR(response.status());
    if (isatty(STDIN_FILENO) == 0)
      return WrongUsage("drop cannot be undone, and there is no terminal to ask on; pass --yes");
    fmt::print(stderr, "Drop '{}' and its {}? [y/N] ", Printable(request_.name()),
               response.ok() ? Counted(response->collection().item_count(), "item") : "items");
    std::string answer;
    std::getline(std::cin, answer);
    return answer == "y" || answer == "Y" || answer == "yes" ? absl::OkStatus()
                                                             : Cancelled("nothing was dropped");
  }

  v1::DropCollectionRequest request_;
  bool yes_ = false;
};

}  // namespace

std::vector<CommandEntry> CollectionCommands() {
  return {{"health", "Exit 0 once the server can answer searches", std::make_shared<Health>()},
          {"create", "Make an empty collection", std::make_shared<Create>()},
          {"collections", "List the collections", std::make_shared<Collections>()},
          {"describe", "Show a collection's signature and labels", std::make_shared<Describe>()},
          {"drop", "Remove a collection and all its items", std::make_shared<Drop>()}};
}

}  // namespace weft::cli
