#include <algorithm>
#include <array>
#include <map>

#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMostExamplesAClass = 24;
// A larger file goes through the spool, where it is read by windows.
constexpr std::uintmax_t kLargestInline = 2 << 20;

absl::Status AddExamples(const std::string& folder, v1::SegmentRequest::Examples& examples) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<FoundFile> files, FindImages({folder}));
  std::map<std::string, std::vector<const FoundFile*>> by_label;
  for (const FoundFile& file : files) {
    WEFT_RETURN_IF_ERROR(file.problem);
    if (file.label.empty())
      return InvalidArgument("{} is in no class's folder; --examples takes one folder a class",
                             PathText(file.path));
    by_label[file.label].push_back(&file);
  }
  for (const auto& [label, own] : by_label) {
    const std::size_t count = std::min(own.size(), kMostExamplesAClass);
    if (count < own.size())
      Say(fmt::format("{}: learning from {} of its {} examples", label, count, own.size()));
    for (std::size_t i = 0; i < count; ++i) {
      v1::SegmentRequest::Example& example = *examples.add_examples();
      example.set_label(label);
      WEFT_ASSIGN_OR_RETURN(*example.mutable_image(), ReadImage(*own[i * own.size() / count]));
    }
  }
  return absl::OkStatus();
}

class Segment : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("IMAGE", &path_, "An image or a scene of any size");
    flags.Required("-o,--output", &output_,
                   "The map of class indexes: a .png, or a .tif that keeps the georeferencing");
    flags.Optional("--examples", &examples_, "A folder with one folder of images a class");
    flags.Optional("--collection", &collection_,
                   "Take the classes from this collection's labelled items");
    flags.Optional("--scribbles", &scribbles_,
                   "A picture of the same size, with strokes of one colour a class");
    flags.Optional("--regions", &regions_, "Find this many classes without help");
    flags.Optional("--overlay", &overlay_, "Write a PNG to look at");
    flags.Optional("--confidence", &confidence_,
                   "Write a map of confidence, in the output's format");
    flags.Optional("--pixel-size", &pixel_size_,
                   "In metres, for an image that is not georeferenced");
    flags.Optional("--set", &settings_, "KEY=VALUE: such as smoothness=2 or method=slides");
  }

  absl::Status Run(const Context& context) override {
    WEFT_ASSIGN_OR_RETURN(v1::SegmentRequest request, Request());
    v1::SegmentResponse response;
    const auto segment = [&](const std::string& upload_id) -> absl::Status {
      request.set_upload_id(upload_id);
      WEFT_ASSIGN_OR_RETURN(response, context.client.Segment(request, ProgressBar()));
      return absl::OkStatus();
    };
    if (std::error_code error;
        std::filesystem::is_regular_file(path_, error) &&
        (std::filesystem::file_size(path_, error) > kLargestInline || request.as_geotiff())) {
      WEFT_RETURN_IF_ERROR(context.client.WithUpload(path_, segment, ProgressBar()));
    } else {
      WEFT_ASSIGN_OR_RETURN(*request.mutable_image()->mutable_data(), ReadFile(path_));
      WEFT_RETURN_IF_ERROR(segment(""));
    }
    WEFT_RETURN_IF_ERROR(WriteFile(output_, response.label_map()));
    if (!confidence_.empty())
      WEFT_RETURN_IF_ERROR(WriteFile(confidence_, response.confidence_map()));
    if (!overlay_.empty()) WEFT_RETURN_IF_ERROR(WriteFile(overlay_, response.overlay()));
    Table table({"VALUE", "PIXELS", "COLOUR", "LABEL"});
    Json classes = Json::array();
    for (int c = 0; c < response.labels_size(); ++c) {
      table.Add({fmt::format("{:5}", c), std::to_string(response.pixels(c)), response.colours(c),
                 response.labels(c)});
      classes.push_back({{"value", c},
                         {"label", response.labels(c)},
                         {"pixels", response.pixels(c)},
                         {"colour", response.colours(c)}});
    }
    context.json ? PrintJson({{"output", PathText(output_)}, {"classes", classes}}) : table.Print();
    return absl::OkStatus();
  }

 private:
  // Without the image's bytes.
  absl::StatusOr<v1::SegmentRequest> Request() const {
    if (std::ranges::count(
            std::array{examples_.empty(), collection_.empty(), scribbles_.empty(), !regions_},
            false) != 1) {
      return WrongUsage("give one of --examples, --collection, --scribbles and --regions");
    }
    const std::string format = ExtensionOf(output_);
    if ((format != ".png" && !format.starts_with(".tif")) ||
        (!confidence_.empty() && ExtensionOf(confidence_) != format)) {
      return WrongUsage("the output and the confidence map must both end in .png, or both in .tif");
    }
    if (!overlay_.empty() && ExtensionOf(overlay_) != ".png")
      return WrongUsage("the overlay must end in .png");
    v1::SegmentRequest request;
    WEFT_RETURN_IF_ERROR(ParsePairs("--set", settings_, *request.mutable_parameters()));
    *request.mutable_image() =
        NamedImage({.path = path_, .pixel_size = pixel_size_.value_or(0)}, {});
    request.set_as_geotiff(format != ".png");
    request.set_with_confidence(!confidence_.empty());
    request.set_with_overlay(!overlay_.empty());
    if (regions_) request.set_regions(*regions_);
    if (!collection_.empty()) request.set_collection(collection_);
    if (!examples_.empty())
      WEFT_RETURN_IF_ERROR(AddExamples(examples_, *request.mutable_examples()));
    if (!scribbles_.empty()) {
      WEFT_ASSIGN_OR_RETURN(*request.mutable_scribbles(), ReadImage({.path = scribbles_}));
    }
    return request;
  }

  std::string path_, output_, examples_, collection_, scribbles_, overlay_, confidence_;
  std::optional<std::uint32_t> regions_;
  std::optional<double> pixel_size_;
  std::vector<std::string> settings_;
};

}  // namespace

std::vector<CommandEntry> SegmentCommands() {
  return {{"segment", "Label every pixel of an image by its texture", std::make_shared<Segment>()}};
}

}  // namespace weft::cli
