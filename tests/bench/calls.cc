#include "tests/bench/calls.h"

#include <absl/strings/escaping.h>
#include <opencv2/imgproc.hpp>

#include "base/upload_id.h"
#include "core/signature/family.h"
#include "tools/patterns.h"

namespace weft::bench {
namespace {

using Json = nlohmann::json;

// A picture on disk for the command, and as a message for the rest.
struct File {
  File(const test::TempDir& folder, const std::string& name, const cv::Mat& picture)
      : path(folder.Write(name, picture)), bytes(test::ReadBytes(path)) {}

  Json Image() const { return {{"data", absl::Base64Escape(bytes)}}; }

  std::string path, bytes;
};

cv::Size Scaled(cv::Size size, int scale) {
  return {static_cast<int>(size.width * std::sqrt(scale)) | 1,
          static_cast<int>(size.height * std::sqrt(scale)) | 1};
}

// Four textures around the middle.
cv::Mat Mosaic(cv::Size size) {
  cv::Mat mosaic(size, CV_8UC3);
  for (int i = 0; i < 4; ++i) {
    const cv::Rect part = cv::Rect(i % 2 * (size.width / 2), i / 2 * (size.height / 2),
                                   (size.width + 1) / 2, (size.height + 1) / 2);
    DrawPattern(PatternNames().at(i), part.size(), 7).copyTo(mosaic(part));
  }
  return mosaic;
}

cv::Mat Ellipse(cv::Size size) {
  cv::Mat mask = cv::Mat::zeros(size, CV_8U);
  cv::ellipse(mask, cv::RotatedRect(cv::Point(size) / 2, size, 0), 255, cv::FILLED);
  return mask;
}

class Builder {
 public:
  Builder(const std::string& preset, int count, int scale, const test::TempDir& folder)
      : preset_(preset),
        recipe_{{"preset", preset}},
        scale_(scale),
        folder_(folder),
        image_(folder, "image.jpg", Mosaic(Scaled({301, 203}, scale))),
        mask_(folder, "mask.png", Ellipse(Scaled({301, 203}, scale))),
        scene_(folder, "scene.jpg", Mosaic(Scaled({301, 203}, 10 * scale))) {
    const std::vector<std::string_view> names = PatternNames();
    for (int i = 0; i < count; ++i) {
      const std::string label(names[i % names.size()]), id = fmt::format("{}/{}.jpg", label, i);
      const File file(folder, "items/" + id, DrawPattern(label, {101, 97}, i));
      items_.push_back({{"id", id}, {"label", label}, {"image", file.Image()}});
    }
    UploadId hash;
    hash.Add(scene_.bytes);
    upload_id_ = hash.Finish();
  }

  Calls Build() && {
    calls_.set_up = {Create("c", true), Ingest("c")};
    AddSignatureCalls();
    AddCollectionCalls();
    AddSceneCalls();
    if (preset_ == PresetNames().front()) {
      AddBookkeeping();
      AddPictureCalls();
    }
    return std::move(calls_);
  }

 private:
  static Request One(const std::string& method, Json message) {
    Request request{.method = method};
    request.messages.push_back(std::move(message));
    return request;
  }

  static Request Drop(const std::string& name) { return One("DropCollection", {{"name", name}}); }

  Request Create(const std::string& name, bool originals = false) const {
    return One("CreateCollection",
               {{"name", name}, {"recipe", recipe_}, {"keep_originals", originals}});
  }

  Request Ingest(const std::string& name) const {
    Request request{.method = "Ingest"};
    for (const Json& item : items_)
      request.messages.push_back({{"collection", name}, {"item", item}});
    return request;
  }

  Request IngestOne() const {
    return One("IngestOne",
               {{"collection", "new"}, {"item", {{"id", "one"}, {"image", image_.Image()}}}});
  }

  Request Upload() const {
    return One("Upload", {{"upload_id", upload_id_},
                          {"size", scene_.bytes.size()},
                          {"data", absl::Base64Escape(scene_.bytes)}});
  }

  // `variant` tells apart two uses of one call.
  void Add(const std::string& variant, Request request, test::Arguments command,
           std::vector<Request> before = {}) {
    calls_.timed.push_back({.name = request.method + (variant.empty() ? "" : ", " + variant),
                            .request = std::move(request),
                            .command = std::move(command),
                            .before = std::move(before)});
  }

  void AddSignatureCalls() {
    const Json whole{{"image", image_.Image()}}, id{{"id", items_[0]["id"]}};
    Json masked = whole;
    masked["image"]["region"]["mask"] = mask_.Image()["data"];
    Add("", One("Extract", {{"image", whole["image"]}, {"recipe", recipe_}}),
        {"extract", image_.path, "--signature", preset_});
    Add("masked", One("Extract", {{"image", masked["image"]}, {"recipe", recipe_}}),
        {"extract", image_.path, "--signature", preset_, "--mask", mask_.path});
    Add("", One("Compare", {{"a", whole}, {"b", whole}, {"recipe", recipe_}}),
        {"compare", image_.path, image_.path, "--signature", preset_});
    Add("by image", One("Search", {{"collection", "c"}, {"query", whole}}),
        {"search", "c", image_.path});
    const Json by_id{{"collection", "c"}, {"query", id}};
    Add("by id", One("Search", by_id), {"search", "c", "--id", id["id"]});
    Add("re-ranked",
        One("Search", {{"collection", "c"}, {"query", id}, {"rerank", "RERANK_DIFFUSION"}}),
        {"search", "c", "--id", id["id"], "--rerank", "diffusion"});
    Add("32 ids", One("BatchSearch", {{"requests", std::vector(32, by_id)}}), {});
    const Request classify = One("Classify", {{"collection", "c"}, {"queries", Json::array({id})}});
    calls_.set_up.push_back(classify);
    Add("trained", classify, {"classify", "c", "--id", id["id"]});
    Add("", IngestOne(), {}, {Drop("new"), Create("new")});
  }

  void AddCollectionCalls() {
    Add("", Ingest("new"), {"ingest", "new", folder_ / "items"}, {Drop("new"), Create("new")});
    Add("", One("Rebuild", {{"collection", "c"}, {"new_name", "new"}, {"recipe", recipe_}}),
        {"rebuild", "c", "new", "--signature", preset_}, {Drop("new")});
    Add("", One("FindDuplicates", {{"collection", "c"}, {"max_divergence", 0.02}}),
        {"duplicates", "c"});
    Add("", One("Evaluate", {{"collection", "c"}}), {"evaluate", "c"});
    if (test::Must(SignatureFamily::Create({preset_})).space().has_barycentres())
      Add("", One("Cluster", {{"collection", "c"}, {"groups", 8}}), {"cluster", "c", "-k", "8"});
    Request tune{.method = "Tune", .messages = items_};
    tune.messages[0]["settings"] = {
        {"recipe", recipe_},
        {"sweep", Json::array({{{"key", "page"}, {"values", Json::array({"auto"})}}})}};
    Add("one candidate", tune,
        {"tune", folder_ / "items", "--signature", preset_, "--sweep", "page=auto"});
  }

  void AddSceneCalls() {
    const Json tiling{{"tile", 97}};
    const Request ingest = One("IngestScene", {{"collection", "new"},
                                               {"upload_id", upload_id_},
                                               {"scene", {{"id", "s"}}},
                                               {"tiling", tiling}});
    Add("", ingest, {"ingest", "new", scene_.path, "--tile", "97"},
        {Drop("new"), Create("new"), Upload()});
    const Request classify =
        One("ClassifyScene", {{"collection", "c"}, {"upload_id", upload_id_}, {"tiling", tiling}});
    Add("", classify, {"classify", "c", scene_.path, "--tile", "97", "-o", folder_ / "out.tif"},
        {Upload()});
    Add("by collection", One("Segment", {{"image", image_.Image()}, {"collection", "c"}}),
        {"segment", image_.path, "--collection", "c", "-o", folder_ / "out.png"});
    if (preset_ != PresetNames().front()) return;
    const Json scene{{"collection", "new"}, {"id", "s"}};
    Add("", Upload(), {}, {Upload(), classify});
    Add("", One("GetScene", scene), {"get", "new", "s"}, {Upload(), ingest});
    Add("", One("DeleteScene", scene), {"delete", "new", "s"}, {Upload(), ingest});
  }

  void AddBookkeeping() {
    const std::string id = items_[0]["id"];
    Add("", Create("new"), {"create", "new"}, {Drop("new")});
    Add("", Drop("new"), {"drop", "new", "--yes"}, {Create("new")});
    Add("", One("DescribeCollection", {{"name", "c"}}), {"describe", "c"});
    Add("", One("ListCollections", Json::object()), {"collections"});
    Add("", One("CalibrateCollection", {{"name", "c"}, {"images", Json::array({image_.Image()})}}),
        {});
    Add("", One("GetItem", {{"collection", "c"}, {"id", id}}), {"get", "c", id});
    Add("", One("ListItems", {{"collection", "c"}, {"page_size", 10000}}), {"list", "c"});
    Add("", One("UpdateItem", {{"collection", "c"}, {"id", id}, {"set_metadata", {{"a", "b"}}}}),
        {"update", "c", id, "--meta", "a=b"});
    Add("", One("DeleteItem", {{"collection", "new"}, {"id", "one"}}), {"delete", "new", "one"},
        {Create("new"), IngestOne()});
    Add("1,000 signatures at most", One("Export", {{"collection", "c"}, {"signatures_only", true}}),
        {});
    Add("1,000 items at most", Import(), {}, {Drop("new")});
    Add("", One("CreateBackup", {{"keep", 1}}), {"backup", "--keep", "1"});
    Add("", One("ListBackups", Json::object()), {"backups"});
    Add("", One("VerifyBackups", Json::object()), {"verify"});
    Add("", One("GetStatus", Json::object()), {"health"});
    Add("", One("RestoreBackup", {{"collection", "c"}, {"new_name", "new"}}),
        {"restore", "--collection", "c", "--as", "new"}, {Drop("new")});
  }

  // Of as many items as one call takes, with their files standing in for thumbnails.
  Request Import() const {
    const SignatureFamily family = test::Must(SignatureFamily::Create({preset_}));
    const Signature row = test::Must(family.Extract({.pixels = test::Pattern("wood")}));
    const std::string signature =
        absl::Base64Escape({reinterpret_cast<const char*>(row.data()),
                            family.space().parameter_count() * sizeof(float)});
    Json message{{"collection", {{"name", "new"}}}};
    for (const Json& item : std::span(items_).first(std::min<std::size_t>(items_.size(), 1000))) {
      message["items"].push_back({{"item", {{"id", item["id"]}}},
                                  {"signature", signature},
                                  {"thumbnail", item["image"]["data"]}});
    }
    return One("Import", message);
  }

  void AddPictureCalls() {
    const Json image = image_.Image(), exemplar = items_[0]["image"];
    const std::string out = folder_ / "out.png", items = folder_ / "items",
                      first = items + "/" + items_[0]["id"].get<std::string>();
    Add("", One("Preview", {{"image", image}}), {});
    Add("", One("Inspect", {{"image", image}}), {"inspect", image_.path, "-o", folder_ / "maps"});
    Add("by regions", One("Segment", {{"image", image}, {"regions", 4}}),
        {"segment", image_.path, "--regions", "4", "-o", out});
    for (const bool field : {false, true}) {
      const cv::Size size = Scaled(field ? cv::Size(97, 61) : cv::Size(601, 443), scale_);
      test::Arguments command{"synthesize", first,
                              "--size",     fmt::format("{}x{}", size.width, size.height),
                              "-o",         field ? folder_ / "out.npy" : out};
      if (field) command.emplace_back("--field");
      Add(field ? "a field" : "a picture",
          One("Synthesize", {{"image", exemplar},
                             {"width", size.width},
                             {"height", size.height},
                             {"as_field", field}}),
          command);
    }
  }

  std::string preset_;
  Json recipe_;
  int scale_;
  const test::TempDir& folder_;
  File image_, mask_, scene_;
  std::string upload_id_;
  std::vector<Json> items_;
  Calls calls_;
};

}  // namespace

Calls Calls::Of(const std::string& preset, int items, int scale, const test::TempDir& folder) {
  return Builder(preset, items, scale, folder).Build();
}

}  // namespace weft::bench
