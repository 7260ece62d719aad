#include <set>

#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/many_calls.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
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
  std::string method = "the classes' barycentres";
  if (model.k() > 0) method = fmt::format("k-NN with k = {}", model.k());
  if (model.cost() > 0)
    method = fmt::format("an SVM with width {:.3g} and C = {}", model.kernel_width(), model.cost());
  Say(fmt::format("trained {} on {}; {:.1f} % right on held-out items", method,
                  Counted(model.examples(), "item"), 100 * model.held_out_accuracy()));
}

void PrintLegend(const Context& context, const std::string& path,
                 const v1::ClassifySceneResponse& map) {
  Table table({"VALUE", "TILES", "LABEL"});
  Json classes = Json::array();
  for (int i = 0; i < map.counts_size(); ++i) {
    const int past = i - map.labels_size();
    const std::uint32_t value = past < 0 ? i : past == 0 ? map.unknown_value() : map.nodata_value();
    const std::string label = past < 0 ? map.labels(i) : past == 0 ? "(unknown)" : "(nodata)";
    table.Add({fmt::format("{:5}", value), fmt::format("{:5}", map.counts(i)), label});
    classes.push_back({{"value", value}, {"label", label}, {"tiles", map.counts(i)}});
  }
  context.json ? PrintJson({{"output", path}, {"classes", classes}}) : table.Print();
}

class Classify : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", common_.mutable_collection(),
                   "The collection whose labelled items are the examples");
    queries_.Declare(flags);
    classifier_.Declare(flags);
    tiling_.Declare(flags);
    flags.Optional("-o,--output", &map_,
                   "With --tile: the GeoTIFF to write the scene's class map to");
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(classifier_.Fill(*common_.mutable_options()));
    WEFT_ASSIGN_OR_RETURN(const std::optional<v1::Tiling> tiling, tiling_.Tiling());
    if (tiling || !map_.empty()) return MapScene(context, tiling);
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
  absl::Status MapScene(const Context& context, const std::optional<v1::Tiling>& tiling) const {
    WEFT_ASSIGN_OR_RETURN(const v1::Image base_image, queries_.image_flags().BaseImage());
    if (!tiling || !ExtensionOf(map_).starts_with(".tif") || queries_.paths().size() != 1 ||
        base_image.has_region()) {
      return WrongUsage("a class map takes one whole scene, --tile N and -o MAP.tif");
    }
    // Trains first, so that a collection that cannot classify costs no upload.
    WEFT_ASSIGN_OR_RETURN(const auto trained, context.client.Classify(common_));
    if (trained.model().newly_trained()) SayTrained(trained.model());
    v1::ClassifySceneRequest request;
    request.set_collection(common_.collection());
    request.set_name(PathText(queries_.paths()[0]));
    request.set_pixel_size(base_image.pixel_size());
    *request.mutable_tiling() = *tiling;
    *request.mutable_options() = common_.options();
    v1::ClassifySceneResponse response;
    const auto classify = [&](const std::string& upload_id) -> absl::Status {
      request.set_upload_id(upload_id);
      WEFT_ASSIGN_OR_RETURN(response, context.client.ClassifyScene(request, ProgressBar()));
      return absl::OkStatus();
    };
    WEFT_RETURN_IF_ERROR(context.client.WithUpload(queries_.paths()[0], classify, ProgressBar()));
    WEFT_RETURN_IF_ERROR(WriteFile(map_, response.map_tiff()));
    PrintLegend(context, PathText(map_), response);
    return absl::OkStatus();
  }

  v1::ClassifyRequest common_;
  TilingFlags tiling_;
  std::string map_;
  Queries queries_;
  ClassifierFlags classifier_;
};

class Cluster : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    flags.Required("-k,--groups", &groups_, "The number of groups");
    flags.Optional("--items", &items_, "List every item with its group");
    flags.Optional("--label", &label_,
                   "Label each item that has no label with its group, as group-0");
    flags.Optional("--seed", &seed_, "The same seed gives the same groups");
    filter_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(filter_.Fill(*request_.mutable_filter()));
    request_.set_groups(groups_);
    request_.set_seed(seed_);
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Cluster(request_, ProgressBar()));
    Table table({"GROUP", items_ ? "DIVERGENCE" : "ITEMS", items_ ? "ID" : "TYPICAL"});
    for (int group = 0; group < response.clusters_size(); ++group) {
      const v1::ClusterResponse::Cluster& cluster = response.clusters(group);
      if (context.json) {
        PrintJson({{"group", group},
                   {"size", cluster.ids_size()},
                   {"typical", cluster.ids(0)},
                   {"ids", std::vector(cluster.ids().begin(), cluster.ids().end())}});
        continue;
      }
      for (int i = 0; i < (items_ ? cluster.ids_size() : 1); ++i) {
        table.Add({fmt::format("{:5}", group),
                   items_ ? fmt::format("{:10.4f}", cluster.divergences(i))
                          : fmt::format("{:5}", cluster.ids_size()),
                   cluster.ids(i)});
      }
    }
    if (!context.json) table.Print();
    return label_ ? Label(context, response) : absl::OkStatus();
  }

 private:
  absl::Status Label(const Context& context, const v1::ClusterResponse& found) const {
    v1::ListItemsRequest list;
    list.set_collection(request_.collection());
    std::set<std::string> labels, unlabelled;
    WEFT_RETURN_IF_ERROR(context.client.ForEachItem(list, [&](const v1::Item& item) {
      item.label().empty() ? unlabelled.insert(item.id()) : labels.insert(item.label());
    }));
    v1::UpdateItemRequest change;
    change.set_collection(request_.collection());
    // The groups of an earlier run are other groups, so they keep their names to themselves.
    std::string prefix = "group-";
    for (int run = 2; labels.lower_bound(prefix) != labels.lower_bound(prefix + '\xFF'); ++run)
      prefix = fmt::format("group{}-", run);
    std::size_t count = 0;
    for (int group = 0; group < found.clusters_size(); ++group) {
      std::vector<std::string> ids;
      std::ranges::copy_if(found.clusters(group).ids(), std::back_inserter(ids),
                           [&](const std::string& id) { return unlabelled.contains(id); });
      change.set_label(prefix + std::to_string(group));
      WEFT_RETURN_IF_ERROR(UpdateEach(context, change, ids, [&](const v1::Item&) { ++count; }));
    }
    Say(fmt::format("labelled {} that had no label, as {}N", Counted(count, "item"), prefix));
    return absl::OkStatus();
  }

  v1::ClusterRequest request_;
  FilterFlags filter_;
  std::uint32_t groups_ = 0, seed_ = 0;
  bool items_ = false, label_ = false;
};

}  // namespace

std::vector<CommandEntry> ClassifyCommands() {
  return {
      {"classify", "Label images from a collection's labelled items", std::make_shared<Classify>()},
      {"cluster", "Sort a collection into groups of like texture", std::make_shared<Cluster>()}};
}

}  // namespace weft::cli
