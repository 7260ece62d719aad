#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/geojson.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/queries.h"

namespace weft::cli {
namespace {

Json JsonOf(const std::string& query, const v1::SearchResponse& response) {
  return {{"query", query}, {"hits", HitsToJson(response.hits())}, {"exact", response.exact()}};
}

void PrintTable(const std::string& query, const v1::SearchResponse& response) {
  const bool scored = !response.hits().empty() && response.hits(0).has_score();
  Table table;
  const auto add = [&](std::vector<std::string> row) {
    if (!scored) row.erase(row.begin() + 1);
    table.Add(std::move(row));
  };
  add({"RANK", "    SCORE", "DIVERGENCE", "LABEL", "ID"});
  for (const v1::Hit& hit : response.hits()) {
    add({fmt::format("{:4}", table.size()), fmt::format("{:9.4f}", hit.score()),
         fmt::format("{:10.4f}", hit.divergence()), hit.label(), hit.id()});
  }
  fmt::print("{}\n", Printable(query));
  table.Print();
}

constexpr const char* kExactHelp =
    "Scan every item, where a large collection would use a short-list";

// The examples of one side of the feedback.
struct Examples {
  void Declare(Flags& flags, const std::string& flag, const std::string& meaning) {
    flags.Optional(flag, &ids, "The id of an item that " + meaning);
    flags.Optional(flag + "-image", &paths, "An image, or a folder of them, that " + meaning);
  }

  // Images go as signatures, so that each is sent and read once however many queries there are.
  absl::Status Fill(const Client& client, const std::string& collection,
                    google::protobuf::RepeatedPtrField<v1::Query>& out) const {
    for (const std::string& id : ids) out.Add()->set_id(id);
    if (paths.empty()) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const std::vector<FoundFile> files, FindImages(paths));
    for (const FoundFile& file : files) {
      v1::ExtractRequest request;
      request.set_collection(collection);
      WEFT_ASSIGN_OR_RETURN(*request.mutable_image(), ReadImage(file));
      WEFT_ASSIGN_OR_RETURN(const auto response, client.Extract(request));
      *out.Add()->mutable_signature() = response.signature();
    }
    return absl::OkStatus();
  }

  std::vector<std::string> ids, paths;
};

class Search : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", common_.mutable_collection(), "The collection");
    queries_.Declare(flags);
    flags.Optional("-k", &k_, "The most hits a query");
    flags.Optional("--max-divergence", &max_divergence_,
                   "Leave out hits that are farther than this");
    filter_.Declare(flags);
    flags.Optional("--group-by", common_.mutable_group_by(),
                   "scene, label or a metadata key: keep only the nearest item of each");
    flags.Optional("--rerank", &rerank_, "diffusion: also follow the neighbours' neighbours");
    positives_.Declare(flags, "--positive", "shows what is wanted");
    negatives_.Declare(flags, "--negative", "shows what is not wanted");
    flags.Optional("--exact", &exact_, kExactHelp);
    flags.Optional("--geojson", &geojson_, "Also write the hits' footprints to this file");
  }

  absl::Status Run(const Context& context) override {
    common_.set_k(k_);
    if (max_divergence_) common_.set_max_divergence(*max_divergence_);
    WEFT_RETURN_IF_ERROR(filter_.Fill(*common_.mutable_filter()));
    if (rerank_ != "none" && rerank_ != "diffusion")
      return WrongUsage(fmt::format("--rerank takes diffusion or none, and not '{}'", rerank_));
    if (rerank_ == "diffusion") common_.set_rerank(v1::RERANK_DIFFUSION);
    common_.set_exact(exact_);
    WEFT_RETURN_IF_ERROR(
        positives_.Fill(context.client, common_.collection(), *common_.mutable_positives()));
    WEFT_RETURN_IF_ERROR(
        negatives_.Fill(context.client, common_.collection(), *common_.mutable_negatives()));
    Json features = Json::array();
    std::size_t printed = 0, hits = 0;
    const auto ask = [&](const std::string& name,
                         v1::Query query) -> absl::StatusOr<Queries::Print> {
      v1::SearchRequest request = common_;
      *request.mutable_query() = std::move(query);
      WEFT_ASSIGN_OR_RETURN(auto response, context.client.Search(request));
      return [&, name, response = std::move(response)] {
        hits += response.hits_size();
        for (int i = 0; !geojson_.empty() && i < response.hits_size(); ++i)
          features.push_back(FeatureOf(response.hits(i), name, i + 1));
        if (!context.json && printed++ > 0) fmt::print("\n");
        context.json ? PrintJson(JsonOf(name, response)) : PrintTable(name, response);
      };
    };
    WEFT_RETURN_IF_ERROR(queries_.Run(context, {{"hits", Json::array()}, {"exact", false}}, ask));
    if (hits == 0) filter_.ExplainNoMatch();
    if (geojson_.empty()) return absl::OkStatus();
    return WriteFile(geojson_,
                     Json{{"type", "FeatureCollection"}, {"features", features}}.dump() + "\n");
  }

 private:
  v1::SearchRequest common_;
  Queries queries_;
  FilterFlags filter_;
  std::uint32_t k_ = 10;
  std::optional<double> max_divergence_;
  std::string geojson_, rerank_ = "none";
  Examples positives_, negatives_;
  bool exact_ = false;
};

class Duplicates : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    flags.Optional("--threshold", &threshold_, "The largest divergence between duplicates");
    filter_.Declare(flags);
    flags.Optional("--exact", &exact_, kExactHelp);
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(filter_.Fill(*request_.mutable_filter()));
    request_.set_max_divergence(threshold_);
    request_.set_exact(exact_);
    WEFT_ASSIGN_OR_RETURN(const auto response,
                          context.client.FindDuplicates(request_, ProgressBar()));
    Table table({"GROUP", "DIVERGENCE", "LABEL", "ID"});
    int number = 0;
    for (const auto& group : response.groups()) {
      ++number;
      if (context.json)
        PrintJson({{"items", HitsToJson(group.items())}, {"exact", response.exact()}});
      for (const v1::Hit& item : group.items())
        table.Add({fmt::format("{:5}", number), fmt::format("{:10.4f}", item.divergence()),
                   item.label(), item.id()});
    }
    if (!context.json && number > 0) table.Print();
    Say(fmt::format("{} within a divergence of {}", Counted(number, "group"), threshold_));
    return absl::OkStatus();
  }

 private:
  v1::FindDuplicatesRequest request_;
  FilterFlags filter_;
  double threshold_ = 0.02;
  bool exact_ = false;
};

class Compare : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("A", &a_, "An image");
    flags.Required("B", &b_, "Another image");
    image_.Declare(flags);
    recipe_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    v1::CompareRequest request;
    WEFT_RETURN_IF_ERROR(recipe_.Fill(*request.mutable_recipe()));
    WEFT_ASSIGN_OR_RETURN(*request.mutable_a()->mutable_image(), image_.Read(a_));
    WEFT_ASSIGN_OR_RETURN(*request.mutable_b()->mutable_image(), image_.Read(b_));
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Compare(request));
    context.json ? PrintJson({{"divergence", response.divergence()}})
                 : fmt::print("{:.6g}\n", response.divergence());
    return absl::OkStatus();
  }

 private:
  std::string a_, b_;
  ImageFlags image_;
  RecipeFlags recipe_;
};

class Extract : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("IMAGE", &path_, "The image");
    image_.Declare(flags);
    recipe_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    v1::ExtractRequest request;
    WEFT_RETURN_IF_ERROR(recipe_.Fill(*request.mutable_recipe()));
    WEFT_ASSIGN_OR_RETURN(*request.mutable_image(), image_.Read(path_));
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Extract(request));
    PrintJson(ToJson(response.signature()));
    return absl::OkStatus();
  }

 private:
  std::string path_;
  ImageFlags image_;
  RecipeFlags recipe_;
};

}  // namespace

std::vector<CommandEntry> SearchCommands() {
  return {
      {"search", "Find the stored items whose texture is nearest", std::make_shared<Search>()},
      {"duplicates", "Group the items that are nearly the same", std::make_shared<Duplicates>()},
      {"compare", "Print the divergence between two images", std::make_shared<Compare>()},
      {"extract", "Print an image's signature as JSON", std::make_shared<Extract>()}};
}

}  // namespace weft::cli
