#include "core/image/georeference.h"

#include <cmath>
#include <map>
#include <memory>
#include <numbers>

#include <ogr_spatialref.h>

#include "base/mutex.h"
#include "core/image/gdal.h"

namespace weft {
namespace {

// Converts both ways between two coordinate systems. Making one takes milliseconds, so they are
// cached.
class Projection {
 public:
  // This function is thread-safe, and so is its result.
  static std::shared_ptr<Projection> Between(const std::string& crs, int other_epsg) {
    // The cache is emptied past this size, since files can name any number of systems.
    constexpr std::size_t kMostKept = 256;
    static Mutex mutex;  // It guards `kept`.
    // The cache is never destroyed, because PROJ's own state may go first.
    static auto& kept = *new std::map<std::pair<std::string, int>, std::shared_ptr<Projection>>;
    const MutexLock lock(mutex);
    if (kept.size() > kMostKept) kept.clear();
    std::shared_ptr<Projection>& projection = kept[{crs, other_epsg}];
    if (projection == nullptr) projection = std::make_shared<Projection>(crs, other_epsg);
    return projection;
  }

  Projection(const std::string& crs, int other_epsg) {
    StartGdal();
    OGRSpatialReference own, other;
    if (own.importFromWkt(crs.c_str()) != OGRERR_NONE ||
        other.importFromEPSG(other_epsg) != OGRERR_NONE)
      return;
    if (own.IsProjected() != 0) metres_per_unit_ = own.GetLinearUnits();
    // Easting or longitude first, whatever the authority says.
    own.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    other.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    to_other_.reset(OGRCreateCoordinateTransformation(&own, &other));
    from_other_.reset(OGRCreateCoordinateTransformation(&other, &own));
  }

  // Returns 0 unless the first system is a projected one.
  double metres_per_unit() const { return metres_per_unit_; }
  std::optional<cv::Point2d> ToOther(cv::Point2d point) { return Apply(to_other_.get(), point); }
  std::optional<cv::Point2d> FromOther(cv::Point2d point) {
    return Apply(from_other_.get(), point);
  }

 private:
  std::optional<cv::Point2d> Apply(OGRCoordinateTransformation* way, cv::Point2d point) {
    const MutexLock lock(mutex_);
    if (way == nullptr || way->Transform(1, &point.x, &point.y) == 0 ||
        !std::isfinite(point.x + point.y))
      return std::nullopt;
    return point;
  }

  double metres_per_unit_ = 0;
  Mutex mutex_;
  std::unique_ptr<OGRCoordinateTransformation> to_other_ ABSL_PT_GUARDED_BY(mutex_), from_other_
      ABSL_PT_GUARDED_BY(mutex_);
};

std::optional<Georeference> Inverse(std::array<double, 6> transform) {
  Georeference inverse{};
  if (GDALInvGeoTransform(transform.data(), inverse.transform.data()) == 0) return std::nullopt;
  return inverse;
}

// Nearer to a pole than this, a degree of longitude is too short to measure a pixel by.
constexpr double kPolarLatitude = 88.0;

// Returns the side of the pixel at the image's corner, in metres on a sphere, or 0 if it has no
// place on the Earth.
double SideOnTheGround(const Georeference& geo) {
  constexpr double kRadians = std::numbers::pi / 180,
                   kMetresPerDegree = SRS_WGS84_SEMIMAJOR * kRadians;
  const auto corner = geo.ToLonLat({0, 0}), right = geo.ToLonLat({1, 0}),
             down = geo.ToLonLat({0, 1});
  if (!corner || !right || !down) return 0;
  const auto step = [&](cv::Point2d to) {
    return cv::Point2d(std::remainder(to.x - corner->x, 360), to.y - corner->y);
  };
  const double latitude = std::min(std::abs(corner->y), kPolarLatitude) * kRadians;
  return kMetresPerDegree *
         std::sqrt(std::abs(step(*right).cross(step(*down))) * std::cos(latitude));
}

}  // namespace

bool Georeference::Invertible() const {
  const std::optional<Georeference> inverse = Inverse(transform);
  return inverse && std::isfinite(cv::norm(inverse->ToMap({1, 1})));
}

cv::Point2d Georeference::ToPixel(cv::Point2d map) const {
  return Inverse(transform).value().ToMap(map);
}

std::optional<cv::Point2d> Georeference::ToLonLat(cv::Point2d pixel) const {
  return Projection::Between(crs, kWgs84)->ToOther(ToMap(pixel));
}

std::optional<cv::Point2d> Georeference::ToPixel(cv::Point2d position, int epsg) const {
  const std::optional<cv::Point2d> map = Projection::Between(crs, epsg)->FromOther(position);
  return map ? std::optional(ToPixel(*map)) : std::nullopt;
}

double Georeference::PixelSize() const {
  const double stated =
      std::sqrt(std::abs((transform[1] * transform[5]) - (transform[2] * transform[4]))) *
      Projection::Between(crs, kWgs84)->metres_per_unit();
  // The stated size is trusted while it is within this share of the size on the ground.
  constexpr double kScaleTolerance = 0.05;
  // Most projections are true to scale. Web Mercator's metres shrink with the latitude.
  const double ground = SideOnTheGround(*this);
  const auto corner = ToLonLat({});
  const bool polar = corner && std::abs(corner->y) > kPolarLatitude;
  return stated > 0 &&
                 (ground == 0 || polar || std::abs(stated - ground) < kScaleTolerance * stated)
             ? stated
             : ground;
}

}  // namespace weft
