#include "core/tensor/field_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <regex>

#include "base/remedy.h"
#include "core/image/encode.h"
#include "core/image/gdal.h"

namespace weft {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
// A field may have as many sites as 4096 x 4096, the most that an image's field has.
constexpr std::int64_t kMaxSites = 1 << 24;

cv::Mat3f EntriesOf(const FieldMap& field) {
  cv::Mat3f entries(field.size());
  std::ranges::transform(field, entries.begin(), [](const cv::Vec3f& site) {
    const Eigen::Matrix2d tensor = TensorAt(site).Exp();
    return cv::Vec3f(cv::Vec3d(tensor(0, 0), tensor(0, 1), tensor(1, 1)));
  });
  return entries;
}

absl::Status CheckSites(std::int64_t width, std::int64_t height) {
  if (width > 0 && height > 0 && width * height <= kMaxSites) return absl::OkStatus();
  return InvalidArgument("the field is {} x {}, and must have from 1 to {} sites", width, height,
                         kMaxSites);
}

absl::StatusOr<cv::Mat3d> ReadNpy(std::string_view bytes) {
  // Version 1 gives the header's length in two bytes, and later ones in four.
  const std::size_t start = bytes.size() > 6 && bytes[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, &bytes[8], start - 8);
  if (bytes.size() < start + length) return InvalidArgument("the NumPy file is truncated");
  static const std::regex kHeader(
      R"('descr': '<f([48])', 'fortran_order': (True|False), 'shape': \((\d{1,9}), (\d{1,9}), (3|2, 2)\))");
  const std::string header(bytes.substr(start, std::min(length, 256U)));
  std::smatch match;
  if (!std::regex_search(header, match, kHeader)) {
    return InvalidArgument(
        "a field is an array of float32 or float64 with shape (height, width, 3) or (height, "
        "width, 2, 2)");
  }
  const std::size_t size = std::stoi(match[1]), height = std::stoi(match[3]),
                    width = std::stoi(match[4]), depth = match[5] == "3" ? 3 : 4;
  WEFT_RETURN_IF_ERROR(CheckSites(width, height));
  bytes.remove_prefix(start + length);
  if (bytes.size() < height * width * depth * size)
    return InvalidArgument("the NumPy file is truncated");
  const bool fortran = match[2] == "True";
  const auto value = [&](std::size_t y, std::size_t x, std::size_t entry) {
    const char* at = &bytes[size * (fortran ? y + (height * (x + (width * entry)))
                                            : entry + (depth * (x + (width * y))))];
    double wide = 0;
    float narrow = 0;
    size == 8 ? std::memcpy(&wide, at, size) : std::memcpy(&narrow, at, size);
    return wide + narrow;
  };
  cv::Mat3d entries(static_cast<int>(height), static_cast<int>(width));
  for (int y = 0; y < entries.rows; ++y) {
    for (int x = 0; x < entries.cols; ++x)
      entries(y, x) = {value(y, x, 0), value(y, x, 1), value(y, x, depth - 1)};
  }
  return entries;
}

absl::StatusOr<cv::Mat3d> ReadTiff(std::string_view bytes) {
  const MemoryFile file(bytes);
  WEFT_ASSIGN_OR_RETURN(const GDALDatasetUniquePtr dataset,
                        OpenDataset(file.path(), ImageFormat::kTiff));
  if (dataset->GetRasterCount() != 3 ||
      GDALDataTypeIsFloating(dataset->GetRasterBand(1)->GetRasterDataType()) == 0) {
    return InvalidArgument("a field in a TIFF has three bands of floats: Txx, Txy and Tyy");
  }
  WEFT_RETURN_IF_ERROR(CheckSites(dataset->GetRasterXSize(), dataset->GetRasterYSize()));
  cv::Mat3d entries(dataset->GetRasterYSize(), dataset->GetRasterXSize());
  if (dataset->RasterIO(GF_Read, 0, 0, entries.cols, entries.rows, entries.data, entries.cols,
                        entries.rows, GDT_Float64, 3, nullptr, entries.elemSize(), entries.step,
                        entries.elemSize1(), nullptr) != CE_None) {
    return InvalidArgument("the file is truncated or damaged: {}", GdalError(file.path()));
  }
  return entries;
}

}  // namespace

std::string EncodeFieldNpy(const FieldMap& field) {
  // With the ten bytes before it, the header fills a multiple of 64, as NumPy's format asks.
  constexpr std::size_t kHeaderBytes = 118;
  const cv::Mat3f entries = EntriesOf(field);
  const std::string header = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, 3), }}", field.rows, field.cols);
  return fmt::format("{}\x01{}{}{}{:{}}\n", kNpyMagic, '\0', static_cast<char>(kHeaderBytes), '\0',
                     header, kHeaderBytes - 1)
      .append(entries.ptr<char>(), entries.total() * entries.elemSize());
}

absl::StatusOr<std::string> EncodeFieldTiff(const FieldMap& field,
                                            const std::optional<Georeference>& geo) {
  return EncodeGeoTiff(EntriesOf(field),
                       {.geo = geo, .nodata = NAN, .band_names = {"Txx", "Txy", "Tyy"}});
}

absl::StatusOr<FieldMap> DecodeField(std::string_view bytes) {
  const bool npy = bytes.starts_with(kNpyMagic);
  if (!npy && SniffImageFormat(bytes) != ImageFormat::kTiff) {
    return Advise(InvalidArgument("this is not a tensor field, which is a NumPy file or a TIFF"),
                  remedy::kInspect);
  }
  WEFT_ASSIGN_OR_RETURN(const cv::Mat3d entries, npy ? ReadNpy(bytes) : ReadTiff(bytes));
  FieldMap field(entries.size(), cv::Vec3f::all(NAN));
  // Rounding can leave a zero eigenvalue negative by up to this share of the other.
  constexpr double kNegativeSlack = 1e-5;
  // This keeps a tensor's entries within the range of floats.
  constexpr double kMaxEigenvalue = 1e30;
  // A pure direction has a zero eigenvalue, and floats cannot tell one below this share from zero.
  constexpr double kMinEigenvalueRatio = 1e-7;
  for (int y = 0; y < field.rows; ++y) {
    for (int x = 0; x < field.cols; ++x) {
      const cv::Vec3d& entry = entries(y, x);
      const std::complex<double> deviator((entry[0] - entry[2]) / 2, entry[1]);
      const double middle = (entry[0] + entry[2]) / 2, major = middle + std::abs(deviator),
                   minor = middle - std::abs(deviator);
      if (!std::isfinite(major) || (major == 0 && minor == 0)) continue;
      if (minor < -kNegativeSlack * major || major > kMaxEigenvalue) {
        return InvalidArgument(
            "the tensor at x = {}, y = {} is not positive semi-definite, or is over 1e30; the "
            "entries are Txx, Txy, Tyy",
            x, y);
      }
      field(y, x) = SiteOf(LogTensor::FromAxes(major, std::max(minor, kMinEigenvalueRatio * major),
                                               std::arg(deviator) / 2));
    }
  }
  if (std::ranges::none_of(field, IsValid))
    return InvalidArgument("the field has no tensors: every site is NaN or zero");
  return field;
}

}  // namespace weft
