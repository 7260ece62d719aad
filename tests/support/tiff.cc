#include "tests/support/tiff.h"

#include <array>

#include <opencv2/core.hpp>

#include "core/image/gdal.h"

namespace weft::test {

std::string Tiff(const cv::Mat& picture, const TiffKind& kind) {
  constexpr std::array kTypes{GDT_Byte,  GDT_Byte,    GDT_UInt16, GDT_Int16,
                              GDT_Int32, GDT_Float32, GDT_Float64};
  const MemoryFile file;
  const GDALDataType type = kTypes.at(picture.depth());
  const GDALDatasetUniquePtr source(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", picture.cols, picture.rows, picture.channels(), type, nullptr));
  std::vector<cv::Mat> planes;
  cv::split(picture, planes);
  if (planes.size() == 3 || planes.size() == 4) std::swap(planes[0], planes[2]);
  for (int i = 0; i < picture.channels(); ++i) {
    GDALRasterBand& band = *source->GetRasterBand(i + 1);
    CV_Assert(band.RasterIO(GF_Write, 0, 0, picture.cols, picture.rows, planes[i].data,
                            picture.cols, picture.rows, type, 0, 0, nullptr) == CE_None);
    if (kind.nodata) band.SetNoDataValue(*kind.nodata);
  }
  if (kind.pixel_size > 0) {
    std::array<double, 6> transform{kEasting, kind.pixel_size, 0, kNorthing, 0, -kind.pixel_size};
    source->SetGeoTransform(transform.data());
    OGRSpatialReference system;
    system.importFromEPSG(32631);
    source->SetSpatialRef(&system);
  }
  if (kind.grey_palette) {
    GDALColorTable table;
    const GDALColorEntry white{255, 255, 255, 255}, black{0, 0, 0, 255};
    table.CreateColorRamp(0, &white, 255, &black);
    source->GetRasterBand(1)->SetColorTable(&table);
  }
  CPLStringList options;
  for (const std::string& option : kind.options) options.AddString(option.c_str());
  GDALDatasetUniquePtr copy(
      GetGDALDriverManager()
          ->GetDriverByName(kind.driver.c_str())
          ->CreateCopy(file.path().c_str(), source.get(), FALSE, options.List(), nullptr, nullptr));
  CV_Assert(copy != nullptr);
  if (!kind.overview_file.empty())
    copy->SetMetadataItem("OVERVIEW_FILE", kind.overview_file.c_str(), "OVERVIEWS");
  copy.reset();
  return file.Contents();
}

}  // namespace weft::test
