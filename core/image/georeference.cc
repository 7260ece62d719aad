#include "core/image/georeference.h"

#include <cmath>
#include <map>
#include <memory>
#include <numbers>

#include <ogr_spatialref.h>

#include "core/image/gdal.h"

namespace weft {
namespace {

// One coordinate system, and the ways between it and another. Making them takes milliseconds.
struct Projection {
  OGRSpatialReference own;
  std::unique_ptr<OGRCoordinateTransformation> to_other, from_other;
};

// GDAL's transformations are not thread-safe, so each thread keeps its own.
const Projection& ProjectionOf(const std::string& crs, int other_epsg) {
  constexpr std::size_t kMostKept = 256;
  // Never destroyed, because PROJ's own state for the thread may go first.
  thread_local auto& kept = *new std::map<std::pair<std::string, int>, Projection>;
  if (kept.size() > kMostKept) kept.clear();
  const auto [place, fresh] = kept.try_emplace({crs, other_epsg});
  Projection& projection = place->second;
  if (!fresh) return projection;
  StartGdal();
  OGRSpatialReference other;
  if (projection.own.importFromWkt(crs.c_str()) != OGRERR_NONE ||
      other.importFromEPSG(other_epsg) != OGRERR_NONE)
    return projection;
  // Easting or longitude first, whatever the authority says.
  projection.own.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  other.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  projection.to_other.reset(OGRCreateCoordinateTransformation(&projection.own, &other));
  projection.from_other.reset(OGRCreateCoordinateTransformation(&other, &projection.own));
  return projection;
}

std::optional<cv::Point2d> Apply(const std::unique_ptr<OGRCoordinateTransformation>& transformation,
                                 cv::Point2d point) {
  if (transformation == nullptr || transformation->Transform(1, &point.x, &point.y) == 0 ||
      !std::isfinite(point.x + point.y))
    return std::nullopt;
  return point;
}

double Determinant(const std::array<double, 6>& transform) {
  return (transform[1] * transform[5]) - (transform[2] * transform[4]);
}

}  // namespace

bool Georeference::Invertible() const {
  return std::isnormal(Determinant(transform)) && std::isfinite(transform[0] + transform[3]);
}

cv::Point2d Georeference::ToPixel(cv::Point2d map) const {
  const cv::Point2d from_origin = map - ToMap({});
  return cv::Point2d((transform[5] * from_origin.x) - (transform[2] * from_origin.y),
                     (transform[1] * from_origin.y) - (transform[4] * from_origin.x)) /
         Determinant(transform);
}

std::optional<cv::Point2d> Georeference::ToLonLat(cv::Point2d pixel) const {
  return Apply(ProjectionOf(crs, kWgs84).to_other, ToMap(pixel));
}

std::optional<cv::Point2d> Georeference::ToPixel(cv::Point2d position, int epsg) const {
  const std::optional<cv::Point2d> map = Apply(ProjectionOf(crs, epsg).from_other, position);
  return map ? std::optional(ToPixel(*map)) : std::nullopt;
}

double Georeference::PixelSize() const {
  const OGRSpatialReference& own = ProjectionOf(crs, kWgs84).own;
  const double side = std::sqrt(std::abs(Determinant(transform)));
  if (own.IsProjected() != 0) return side * own.GetLinearUnits();
  if (own.IsGeographic() == 0) return 0;
  const double latitude =
      std::min(std::abs(transform[3] * own.GetAngularUnits()), 0.49 * std::numbers::pi);
  return side * own.GetAngularUnits() * own.GetSemiMajor() * std::sqrt(std::cos(latitude));
}

}  // namespace weft
