#include <algorithm>

#include "base/remedy.h"
#include "core/image/encode.h"
#include "core/inspect/image_field.h"
#include "core/inspect/maps.h"
#include "core/synthesis/field_synthesis.h"
#include "core/synthesis/pixel_synthesis.h"
#include "core/tensor/field_file.h"
#include "server/collection/items.h"
#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "weft/v1/synthesis.pb.h"

namespace weft::rpc {
namespace {

using Request = v1::SynthesizeRequest;

absl::StatusOr<cv::Size> SizeOf(const Request& request, std::uint64_t least, std::uint64_t square) {
  constexpr std::uint64_t kLongest = 32768;
  const std::uint64_t width = request.width(), height = request.height();
  if (std::min(width, height) >= least && std::max(width, height) <= kLongest &&
      width * height <= square * square)
    return cv::Size(static_cast<int>(width), static_cast<int>(height));
  return InvalidArgument(
      "the size is {0} x {1}; each side must be from {2} to {4}, "
      "and the limit is the area of {3} x {3}",
      width, height, least, square, kLongest);
}

const std::string& NameOf(const Request& request) {
  return request.has_item() ? request.item().id() : request.image().name();
}

// Ends the reading of `settings`. A stored item is read as its collection reads it.
absl::StatusOr<HeldRaster> ExemplarOf(const Call& call, const Request& request,
                                      Settings& settings) {
  const ReadOptions reading = request.has_image() ? ReadOptions::Read(settings) : ReadOptions{};
  WEFT_RETURN_IF_ERROR(
      settings.Finish(request.as_field() ? "field synthesis" : "picture synthesis").status());
  if (request.has_image()) return ReadAlone(FromProto(request.image()), reading);
  if (!request.has_item())
    return InvalidArgument(
        "the exemplar must be an image or a stored item; from a tensor field, only a field can be "
        "made");
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.item().collection()));
  WEFT_ASSIGN_OR_RETURN(
      const std::string encoded_region,
      collection->records().GetAttachment(request.item().id(), Attachment::kRegion));
  WEFT_ASSIGN_OR_RETURN(std::string file, GetOriginal(*collection, request.item().id()));
  WEFT_ASSIGN_OR_RETURN(v1::Image image,
                        About(NameOf(request), OriginalOf(encoded_region, std::move(file))));
  image.set_name(NameOf(request));
  return ReadAlone(FromProto(std::move(image)), collection->family().reading());
}

absl::StatusOr<FieldMap> FieldOf(const v1::Image& file) {
  return About(file.name(), DecodeField(file.data()));
}

absl::Status MakeField(const Call& call, const Request& request, Settings& settings,
                       Progress& progress, v1::SynthesizeResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const cv::Size size, SizeOf(request, 8, 2048));
  if (request.has_follow()) return InvalidArgument("only a picture can follow a field");
  const FieldOptions options = FieldOptions::Read(settings);
  ImageFieldOptions analysis =
      request.has_field() ? ImageFieldOptions{} : ImageFieldOptions::Read(settings);
  analysis.stride = analysis.stride.value_or(1);  // A coarser field would show the texture smaller.
  FieldMap exemplar;
  if (request.has_field()) {
    WEFT_RETURN_IF_ERROR(settings.Finish("field synthesis").status());
    WEFT_ASSIGN_OR_RETURN(exemplar, FieldOf(request.field()));
  } else {
    WEFT_ASSIGN_OR_RETURN(const auto raster, ExemplarOf(call, request, settings));
    WEFT_ASSIGN_OR_RETURN(const ImageField field,
                          About(NameOf(request), ImageField::Of(Trim(raster), analysis)));
    exemplar = field.map;
  }
  WEFT_ASSIGN_OR_RETURN(const FieldMap field,
                        SynthesiseField(exemplar, size, request.seed(), options, progress));
  response.set_divergence(FieldDivergence(field, exemplar));
  if (request.format() == Request::FORMAT_TIFF) {
    WEFT_ASSIGN_OR_RETURN(*response.mutable_data(), EncodeFieldTiff(field, std::nullopt));
  } else if (request.format() == Request::FORMAT_PNG || request.format() == Request::FORMAT_JPEG) {
    response.set_data(Encode(OrientationColours(field),
                             request.format() == Request::FORMAT_PNG ? ".png" : ".jpg"));
  } else {
    response.set_data(EncodeFieldNpy(field));
  }
  return absl::OkStatus();
}

absl::Status MakePicture(const Call& call, const Request& request, Settings& settings,
                         Progress& progress, v1::SynthesizeResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const cv::Size size, SizeOf(request, 32, 4096));
  if (request.format() == Request::FORMAT_NPY)
    return Advise(InvalidArgument("only a field can be written for NumPy"), remedy::kAskForField);

  PixelOptions options{.tileable = request.tileable()};
  if (request.has_follow()) {
    WEFT_ASSIGN_OR_RETURN(options.follow, FieldOf(request.follow()));
  }
  WEFT_ASSIGN_OR_RETURN(const auto exemplar, ExemplarOf(call, request, settings));
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family,
                        SignatureFamily::Create({.preset = "multiscale"}));
  WEFT_ASSIGN_OR_RETURN(const Signature wanted, About(NameOf(request), family.Extract(exemplar)));
  WEFT_ASSIGN_OR_RETURN(
      cv::Mat picture,
      About(NameOf(request), SynthesisePixels(exemplar, size, request.seed(), options, progress)));

  const bool jpeg = request.format() == Request::FORMAT_JPEG,
             deep = exemplar.pixels.depth() != CV_8U && !jpeg;
  if (!deep) picture.convertTo(picture, CV_8U);
  WEFT_ASSIGN_OR_RETURN(const Signature made, family.Extract({.pixels = picture}));
  response.set_divergence(family.space().Divergence(made.data(), wanted.data()));
  if (deep) picture.convertTo(picture, CV_16U, 65535.0 / 255);
  response.set_data(Encode(picture, jpeg                                       ? ".jpg"
                                    : request.format() == Request::FORMAT_TIFF ? ".tif"
                                                                               : ".png"));
  return absl::OkStatus();
}

}  // namespace

absl::Status Handle(const Call& call, const v1::SynthesizeRequest& request,
                    const Writer<v1::SynthesizeResponse>& write) {
  Settings settings({request.parameters().begin(), request.parameters().end()});
  Progress progress = StreamedProgress(call, write);
  v1::SynthesizeResponse response;
  WEFT_RETURN_IF_ERROR(
      (request.as_field() ? MakeField : MakePicture)(call, request, settings, progress, response));
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
