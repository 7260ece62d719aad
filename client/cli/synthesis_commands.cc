#include <map>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/image_flags.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"

namespace weft::cli {
namespace {

class Inspect : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("IMAGE", &path_, "The image");
    image_.Declare(flags);
    flags.Required("-o,--output", &folder_, "The folder to write the maps and the field to");
    flags.Optional("--set", &settings_, "KEY=VALUE: such as sigma_g, sigma_t or stride");
  }

  absl::Status Run(const Context& context) override {
    v1::InspectRequest request;
    WEFT_RETURN_IF_ERROR(ParsePairs("--set", settings_, *request.mutable_parameters()));
    WEFT_ASSIGN_OR_RETURN(*request.mutable_image(), image_.Read(path_));
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Inspect(request));
    std::vector<std::string> written;
    Table table({"direction", fmt::format("{:.1f} degrees anticlockwise from horizontal",
                                          response.direction())});
    table.Add({"coherence", fmt::format("{:.3f}", response.coherence())});
    table.Add({"parameters", Pairs(response.parameters())});
    for (const auto& [name, bytes] : {std::pair("orientation.png", &response.orientation_png()),
                                      {"coherence.png", &response.coherence_png()},
                                      {"energy.png", &response.energy_png()},
                                      {"ellipses.png", &response.ellipses_png()},
                                      {"histogram.png", &response.histogram_png()},
                                      {"field.npy", &response.field_npy()},
                                      {"field.tif", &response.field_tiff()}}) {
      const std::filesystem::path path = std::filesystem::path(folder_) / name;
      WEFT_RETURN_IF_ERROR(WriteFile(path, *bytes));
      table.Add({written.empty() ? "wrote" : "", PathText(path)});
      written.push_back(PathText(path));
    }
    context.json ? PrintJson({{"direction", response.direction()},
                              {"coherence", response.coherence()},
                              {"parameters", Sorted(response.parameters())},
                              {"files", written}})
                 : table.Print();
    return absl::OkStatus();
  }

 private:
  std::string path_, folder_;
  ImageFlags image_;
  std::vector<std::string> settings_;
};

class Synthesize : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required(
        "IMAGE", &exemplar_,
        "The exemplar: an image, a field (.npy), or with --collection a stored item's id");
    flags.Required("--size", &size_, "WxH");
    flags.Required("-o,--output", &output_,
                   "The file to write: .png, .tif or .jpg, or for a field also .npy");
    image_.Declare(flags);
    flags.Optional("--seed", &seed_, "The same seed gives the same result");
    flags.Optional("--tileable", &tileable_, "Make opposite edges join");
    flags.Optional("--follow", &follow_,
                   "A field file whose directions the texture turns to follow");
    flags.Optional("--field", &as_field_, "Make a tensor field, and not a picture");
    flags.Optional("--from-field", &from_field_, "The exemplar is a field file, whatever its name");
    flags.Optional("--collection", &collection_,
                   "Take the exemplar from this collection's originals");
    flags.Optional("--set", &settings_,
                   "KEY=VALUE: overrides a parameter; docs/models.md lists them");
  }

  absl::Status Run(const Context& context) override {
    v1::SynthesizeRequest request;
    WEFT_RETURN_IF_ERROR(FillOutput(request));
    WEFT_RETURN_IF_ERROR(ParsePairs("--set", settings_, *request.mutable_parameters()));
    if (!collection_.empty()) {
      WEFT_ASSIGN_OR_RETURN(const v1::Image base_image, image_.BaseImage());
      if (base_image.has_region())
        return WrongUsage("a stored item has the region that it was ingested with");
      request.mutable_item()->set_collection(collection_);
      request.mutable_item()->set_id(exemplar_);
    } else {
      const bool field = from_field_ || ExtensionOf(exemplar_) == ".npy";
      WEFT_ASSIGN_OR_RETURN(*(field ? request.mutable_field() : request.mutable_image()),
                            image_.Read(exemplar_));
    }
    if (!follow_.empty()) {
      WEFT_ASSIGN_OR_RETURN(*request.mutable_follow(), ReadImage({.path = follow_}));
    }
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Synthesize(request, ProgressBar()));
    WEFT_RETURN_IF_ERROR(WriteFile(output_, response.data()));
    context.json ? PrintJson({{"output", PathText(output_)}, {"divergence", response.divergence()}})
                 : fmt::print("wrote {}, at a divergence of {:.3f} from the exemplar\n",
                              Printable(output_), response.divergence());
    return absl::OkStatus();
  }

 private:
  absl::Status FillOutput(v1::SynthesizeRequest& request) const {
    using Request = v1::SynthesizeRequest;
    const std::map<std::string, Request::Format> formats{
        {".png", Request::FORMAT_PNG},   {".tif", Request::FORMAT_TIFF},
        {".tiff", Request::FORMAT_TIFF}, {".jpg", Request::FORMAT_JPEG},
        {".jpeg", Request::FORMAT_JPEG}, {".npy", Request::FORMAT_NPY}};
    const auto format = formats.find(ExtensionOf(output_));
    if (format == formats.end())
      return WrongUsage("the output must end in .png, .tif, .jpg or .npy");
    const std::vector<std::string> sides = absl::StrSplit(size_, absl::ByAnyChar("xX"));
    std::uint32_t width = 0, height = 0;
    if (sides.size() > 2 || !absl::SimpleAtoi(sides.front(), &width) ||
        !absl::SimpleAtoi(sides.back(), &height)) {
      return WrongUsage(fmt::format("--size {} is not WxH, such as 512x512", size_));
    }
    request.set_format(format->second);
    request.set_width(width);
    request.set_height(height);
    request.set_seed(seed_);
    request.set_tileable(tileable_);
    request.set_as_field(as_field_);
    return absl::OkStatus();
  }

  std::string exemplar_, size_, output_, follow_, collection_;
  std::vector<std::string> settings_;
  ImageFlags image_;
  std::uint32_t seed_ = 0;
  bool tileable_ = false, as_field_ = false, from_field_ = false;
};

}  // namespace

std::vector<CommandEntry> SynthesisCommands() {
  return {{"inspect", "Draw maps of an image's tensor field", std::make_shared<Inspect>()},
          {"synthesize", "Make a new picture or tensor field of a texture",
           std::make_shared<Synthesize>()}};
}

}  // namespace weft::cli
