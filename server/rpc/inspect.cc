#include <array>
#include <functional>

#include "core/image/encode.h"
#include "core/inspect/image_field.h"
#include "core/inspect/maps.h"
#include "core/tensor/field_file.h"
#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "weft/v1/synthesis.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::InspectRequest& request,
                    v1::InspectResponse& response) {
  Settings settings({request.parameters().begin(), request.parameters().end()});
  const ImageFieldOptions options = ImageFieldOptions::Read(settings);
  const ReadOptions reading = ReadOptions::Read(settings);
  WEFT_ASSIGN_OR_RETURN(Settings::Map used, settings.Finish("inspect"));
  WEFT_ASSIGN_OR_RETURN(const auto raster, ReadAlone(FromProto(request.image()), reading));
  WEFT_ASSIGN_OR_RETURN(const ImageField field,
                        About(request.image().name(), ImageField::Of(raster, options)));

  used["stride"] = std::to_string(field.stride);
  response.mutable_parameters()->insert(used.begin(), used.end());
  const LogTensor centre = field.Centre();
  response.set_direction(TextureDirection(centre));
  response.set_coherence(centre.coherence());
  WEFT_ASSIGN_OR_RETURN(*response.mutable_field_tiff(), EncodeFieldTiff(field.map, field.geo));
  const std::array<std::pair<std::string*, std::function<std::string()>>, 6> files{{
      {response.mutable_orientation_png(),
       [&] { return Encode(OrientationMap(field.map), ".png"); }},
      {response.mutable_coherence_png(), [&] { return Encode(CoherenceMap(field.map), ".png"); }},
      {response.mutable_energy_png(), [&] { return Encode(EnergyMap(field.map), ".png"); }},
      {response.mutable_ellipses_png(),
       [&] { return Encode(EllipsePlot(field.map, raster), ".png"); }},
      {response.mutable_histogram_png(),
       [&] { return Encode(DirectionHistogram(field.map), ".png"); }},
      {response.mutable_field_npy(), [&] { return EncodeFieldNpy(field.map); }},
  }};
  return SilentProgress(call).ForEach("drawing", files.size(),
                                      [&](std::size_t i) { *files[i].first = files[i].second(); });
}

absl::Status Handle(const Call& /*call*/, const v1::PreviewRequest& request,
                    v1::PreviewResponse& response) {
  constexpr int kSide = 1024;
  WEFT_ASSIGN_OR_RETURN(const auto raster, ReadAlone(FromProto(request.image()), {}));
  response.set_jpeg(Thumbnail(raster, kSide));
  response.set_width(raster.width());
  response.set_height(raster.height());
  return absl::OkStatus();
}

}  // namespace weft::rpc
