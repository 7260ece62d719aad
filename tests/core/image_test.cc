#include <sys/inotify.h>
#include <unistd.h>

#include <ogr_spatialref.h>
#include <oneapi/tbb/parallel_for.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/image/region.h"
#include "core/image/scale.h"
#include "core/image/tiling.h"
#include "core/search/index.h"
#include "core/signature/family.h"
#include "tests/support/process.h"
#include "tests/support/tiff.h"

namespace weft::test {
namespace {

absl::StatusOr<Raster> Read(const std::string& bytes, const Region& region = {},
                            const ReadOptions& options = {}) {
  WEFT_ASSIGN_OR_RETURN(const auto reader, ImageReader::Open(bytes, options));
  WEFT_ASSIGN_OR_RETURN(const Cutout cutout, Cutout::Of(region, reader->info()));
  return cutout.Read(*reader);
}

cv::Mat Converted(const cv::Mat& picture, int depth, double scale = 1, double shift = 0) {
  cv::Mat converted;
  picture.convertTo(converted, depth, scale, shift);
  return converted;
}

TEST(Formats, EverySampleFileDecodesAsAnIndependentReaderDecodesIt) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  std::vector<Path> files = FilesUnder(SharedPath("data/formats"));
  std::erase_if(files, [](const Path& file) {
    return file.extension() != ".png" && file.extension() != ".tif" && file.extension() != ".jpg";
  });
  const TempDir folder;
  Arguments command{Python(), "-B", SourcePath("tests/support/independent_reader.py"),
                    folder.path()};
  command.insert(command.end(), files.begin(), files.end());
  const Outcome outcome = RunProgram(command);
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const nlohmann::json found = outcome.Lines().at(0);
  for (std::size_t i = 0; i < files.size(); ++i) {
    SCOPED_TRACE(files[i]);
    const std::string bytes = ReadBytes(files[i]);
    std::string raw = ReadBytes(folder / fmt::format("{}.raw", i));
    cv::Mat expected(found[i][1].get<int>(), found[i][0].get<int>(), CV_32FC4, raw.data()), valid;
    cv::extractChannel(expected, valid, 3);
    cv::cvtColor(expected, expected, cv::COLOR_RGBA2BGR);

    const auto reader = Must(ImageReader::Open(bytes, {.page = 1}));
    ASSERT_EQ(reader->info().size, expected.size());
    const Raster raster = Must(reader->Read({{}, expected.size()}));
    cv::Mat ours = Converted(raster.pixels, CV_32F, 1 / reader->info().full_range.high);
    if (ours.channels() == 1) cv::cvtColor(ours, ours, cv::COLOR_GRAY2BGR);
    const cv::Mat our_valid =
        raster.masked() ? cv::Mat(raster.valid != 0) : cv::Mat(cv::Mat1b(ours.size(), 255));
    EXPECT_EQ(cv::countNonZero(our_valid != (valid != 0)), 0);
    std::ranges::transform(
        cv::Mat1f(expected.reshape(1)), cv::Mat1f(ours.reshape(1)), expected.ptr<float>(),
        [](float theirs, float own) { return std::isnan(theirs) ? own : theirs; });
    EXPECT_LE(cv::norm(ours, expected, cv::NORM_INF, our_valid), found[i][2].get<double>());
  }
  fmt::print("{} files\n", files.size());
}

TEST(Formats, WindowsFollowTheExifOrientationWithBothReaders) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const cv::Rect window(37, 101, 200, 90);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Path path =
        SharedPath(fmt::format("data/formats/exif-orientation/Landscape_{}.jpg", orientation));
    const cv::Mat expected = cv::imread(path)(window);
    EXPECT_EQ(cv::norm(Must(Read(ReadBytes(path), window)).pixels, expected), 0) << orientation;
    EXPECT_EQ(cv::norm(Must(Must(ImageReader::OpenFile(path, {}))->Read(window)).pixels, expected),
              0)
        << orientation;
  }
}

TEST(Formats, EachIsToldFromItsBytesAndACutOffFileIsRefused) {
  const cv::Mat picture = Pattern("marble");
  std::vector<std::uint8_t> webp;
  cv::imencode(".webp", picture, webp, {cv::IMWRITE_WEBP_QUALITY, 101});
  for (const std::string& bytes :
       {Encoded(picture, ".png"), Encoded(picture, ".bmp"), Encoded(picture, ".ppm"),
        std::string(webp.begin(), webp.end()), Tiff(picture, {{"BIGTIFF=YES"}}),
        Tiff(picture, {.options = {"CODEC=JP2", "REVERSIBLE=YES", "QUALITY=100"},
                       .driver = "JP2OpenJPEG"})}) {
    EXPECT_EQ(cv::norm(Must(Read(bytes)).pixels, picture), 0) << bytes.substr(0, 4);
    for (const std::size_t length : {bytes.size() * 2 / 3, std::size_t{40}, std::size_t{13}}) {
      EXPECT_THAT(Read(bytes.substr(0, length)).status(), IsInvalid("truncated"))
          << bytes.substr(0, 4) << length;
    }
  }
}

TEST(Formats, AHugeClaimIsRefusedFromTheHeader) {
  std::string png = Encoded(Pattern("dots"));
  png.replace(16, 8, std::string("\0\x01\x86\xA0\0\x01\x86\xA0", 8));
  for (const std::string& bytes : {png, std::string("P5 100000 100000 255 abc")}) {
    EXPECT_THAT(Read(bytes).status(), IsInvalid("100000 x 100000 is over the limit"));
  }
}

TEST(Formats, ATiffCannotMakeGdalOpenAnotherFile) {
  const TempDir folder;
  const std::string other = folder.Write("other.tif", Tiff(Pattern("dots", 48)));
  const std::string bytes = Tiff(Pattern("dots"), {.overview_file = other});
  ASSERT_THAT(bytes, testing::HasSubstr(other));
  const std::string scene = folder.Write("scenes/scene.tif", bytes);
  const int watch = inotify_init1(IN_NONBLOCK);
  inotify_add_watch(watch, other.c_str(), IN_OPEN);
  Must(Read(bytes));
  Must(Must(ImageReader::OpenFile(scene, {}))->Read({0, 0, 9, 9}));
  std::array<char, 256> events{};
  EXPECT_EQ(read(watch, events.data(), events.size()), -1);
  close(watch);
  EXPECT_THAT(Read("<VRTDataset rasterXSize='9' rasterYSize='9'/>").status(),
              IsInvalid("not an image"));
}

TEST(Formats, PagesAndBandsAreChosenAndNeverDroppedInSilence) {
  const TempDir folder;
  cv::imwritemulti(folder / "pages.tif", std::vector{Pattern("dots"), Pattern("wood")});
  const std::string pages = ReadBytes(folder / "pages.tif");
  EXPECT_THAT(Read(pages).status(), IsInvalid("2 pages; choose a page"));
  EXPECT_EQ(cv::norm(Must(Read(pages, {}, {.page = 2})).pixels, Pattern("wood")), 0);
  EXPECT_THAT(Read(pages, {}, {.page = 3}).status(), IsInvalid("page=3"));

  const std::string five = Tiff(cv::Mat(cv::Mat1w({1, 5}, {10, 20, 40, 100, 200})).reshape(5));
  EXPECT_EQ(Must(Read(five)).pixels.at<cv::Vec3f>(0, 0), cv::Vec3f(150, 30, 10));
  EXPECT_EQ(Must(Read(five, {}, {.bands = {5, 1, 1}})).pixels.at<cv::Vec3f>(0, 0),
            cv::Vec3f(10, 10, 200));
  EXPECT_THAT(Read(five, {}, {.bands = {6}}).status(), IsInvalid("band 6, and the file has 5"));
  EXPECT_EQ(Must(Read(Encoded(cv::Mat3b(4, 4, cv::Vec3b(1, 2, 3))), {}, {.bands = {1}}))
                .pixels.at<std::uint8_t>(0, 0),
            3);
}

TEST(Formats, BothReadersMaskAPngsTransparentColourAndNoAlphaThatIsAskedFor) {
  const TempDir folder;
  cv::Mat3b picture(8, 8, cv::Vec3b(255, 255, 255));
  picture.row(2) = cv::Vec3b(255, 0, 255);
  ASSERT_EQ(RunProgram({"convert", folder.Write("a.png", picture), "-transparent", "magenta",
                        "PNG24:" + folder / "keyed.png"})
                .exit_code,
            0);
  folder.Write("alpha.png", cv::Mat4b(8, 8, cv::Vec4b(1, 2, 3, 0)));
  for (const auto& [name, options, valid] : {std::tuple("keyed.png", ReadOptions{}, 56),
                                             {"alpha.png", {}, 0},
                                             {"alpha.png", {.bands = {4, 1, 2}}, 64}}) {
    EXPECT_EQ(ValidPixels(Must(Read(ReadBytes(folder / name), {}, options))), valid) << name;
    EXPECT_EQ(
        ValidPixels(Must(Must(ImageReader::OpenFile(folder / name, options))->Read({0, 0, 8, 8}))),
        valid)
        << name;
  }
}

TEST(Formats, ALargePngSceneGivesTheSamePixelsInAnyOrderOfWindows) {
  const TempDir folder;
  const cv::Mat scene = cv::repeat(Pattern("wood", 250), 16, 16);
  const auto reader = Must(ImageReader::OpenFile(folder.Write("a.png", scene), {}));
  for (int i = 0; i < 12; ++i) {
    const cv::Rect window(37 * i, i % 2 == 0 ? 3800 + i : i, 100, 100);
    EXPECT_EQ(cv::norm(Must(reader->Read(window)).pixels, scene(window)), 0) << i;
  }
}

TEST(Georeference, PixelsAreMeasuredOnTheGround) {
  const auto size = [](int epsg, double x, double y, double side) {
    OGRSpatialReference system;
    system.importFromEPSG(epsg);
    char* wkt = nullptr;
    system.exportToWkt(&wkt);
    const Georeference geo{{x, side, 0, y, 0, -side}, wkt};
    CPLFree(wkt);
    return geo.PixelSize();
  };
  EXPECT_EQ(size(32631, kEasting, kNorthing, 0.5), 0.5);
  EXPECT_EQ(size(3031, 0, 0, 30), 30) << "at the South Pole";
  EXPECT_NEAR(size(3857, 0, 8399738, 2), 1, 0.01) << "Web Mercator, at 60 degrees";
  EXPECT_NEAR(size(4326, 179.99999, 60, 1e-4), 7.87, 0.01);
}

TEST(ValueRange, IsTheFewestBitsThatHoldAllButAFewHotPixels) {
  const auto chosen = [](double low, double high, SampleKind kind, int images = 1) {
    cv::Mat1f samples(80, 80);
    cv::RNG(1).fill(samples, cv::RNG::UNIFORM, low, high);
    samples(3, 3) = 65535;
    RangeEvidence evidence;
    for (int i = 0; i < images; ++i)
      evidence.Add({.pixels = samples}, {.kind = kind, .full_range = {0, 1023}});
    return evidence.Choose().ToText();
  };
  EXPECT_EQ(chosen(0, 900, SampleKind::kInteger), "0,4095");
  EXPECT_EQ(chosen(0, 900, SampleKind::kInteger, 8), "0,1023");
  EXPECT_EQ(chosen(0, 200, SampleKind::kDeclared), "0,1023");
  EXPECT_EQ(chosen(0, 40000, SampleKind::kInteger), "0,65535");
  EXPECT_EQ(chosen(-3000, 900, SampleKind::kInteger), "-4095,4095");
  EXPECT_EQ(chosen(0, 0.4, SampleKind::kFloat), "0,1");
  EXPECT_EQ(chosen(0, 255, SampleKind::kFloat), "0,255");
}

TEST(Regions, APolygonHoldsThePixelsWhoseCentresAreInIt) {
  const std::string bytes = Encoded(Pattern("dots"));
  const std::vector<cv::Point2d> outer{{10, 20}, {74, 20}, {74, 60}, {10, 60}},
      hole{{20, 30}, {30, 30}, {30, 35}, {20, 35}};
  const Raster holed = Must(Read(bytes, Polygon{{outer, hole}}));
  EXPECT_EQ(holed.pixels.size(), cv::Size(64, 40));
  EXPECT_EQ(ValidPixels(holed), (64 * 40) - 50);
  EXPECT_THAT(Read(bytes, Polygon{{{{-9, -9}, {-1, -9}, {-1, -1}}}}).status(),
              IsInvalid("covers no pixel"));
  EXPECT_THAT(Read(bytes, Polygon{{std::vector<cv::Point2d>(100001)}}).status(),
              IsInvalid("100001 vertices"));
  EXPECT_THAT(Read(bytes, cv::Rect(90, 0, 40, 40)).status(), IsInvalid("does not lie within"));
  EXPECT_THAT(Read(bytes, MaskFile{Encoded(Pattern("dots", 9))}).status(),
              IsInvalid("the mask is 9 x 9"));
}

TEST(Regions, ABoxACropAPaddedCropAndAMaskHaveOneSignature) {
  const SignatureFamily family = Must(SignatureFamily::Create({}));
  const auto signature = [&](const std::string& bytes, const Region& region = {}) {
    return Must(family.Extract(Must(Read(bytes, region))));
  };
  const cv::Mat picture = cv::max(Pattern("bricks", 160), 1);
  const cv::Rect box(21, 40, 32, 101);
  cv::Mat1b mask = cv::Mat1b::zeros(picture.size());
  mask(box) = 1;
  cv::Mat padded = picture.clone(), floats = Converted(picture, CV_32F), transparent;
  padded.setTo(0, mask == 0);
  floats.setTo(cv::Scalar::all(NAN), mask == 0);
  cv::merge(std::vector<cv::Mat>{picture, mask * 255}, transparent);
  const Signature crop = signature(Encoded(picture(box)));
  EXPECT_EQ(signature(Encoded(picture), box), crop);
  EXPECT_EQ(signature(Encoded(picture), MaskFile{Encoded(mask)}), crop);
  EXPECT_EQ(signature(Tiff(padded, {.nodata = 0})), crop);
  EXPECT_EQ(signature(Tiff(floats)), crop);
  EXPECT_EQ(signature(Encoded(transparent)), crop);
}

TEST(Regions, ANarrowDiagonalStripLooksLikeItsTextureAndTooFewPixelsSaysHowMany) {
  const SignatureFamily family = Must(SignatureFamily::Create({}));
  cv::Mat1b strip = cv::Mat1b::zeros(256, 256);
  cv::line(strip, {0, 0}, {255, 255}, 255, 32);
  const Signature narrow = Must(family.Extract({.pixels = Pattern("gravel", 256), .valid = strip}));
  const auto from = [&](const char* name) {
    return family.space().Divergence(
        narrow.data(), Must(family.Extract({.pixels = Pattern(name, 256, 1)})).data());
  };
  for (const char* other : {"clouds", "dots", "marble"}) EXPECT_LT(4 * from("gravel"), from(other));
  EXPECT_THAT(family.Extract({.pixels = Pattern("gravel", 256), .valid = cv::Mat1b::eye(256, 256)}),
              IsInvalid("256 valid pixels are too few for multiscale, which needs 1024"));
}

TEST(Regions, ADiscTurnedByThirtySevenDegreesFindsItselfFirst) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const std::vector<Path> files = FilesUnder(SharedPath("data/uc-merced"));
  const SignatureFamily family = Must(SignatureFamily::Create({}));
  Index index(family.space());
  std::vector<Signature> turned(files.size());
  tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) {
    const cv::Mat picture = cv::imread(files[i]);
    const cv::Point centre(picture.size() / 2);
    cv::Mat other, disc = cv::Mat1b::zeros(picture.size());
    cv::circle(disc, centre, std::min(centre.x, centre.y) - 2, 255, cv::FILLED);
    cv::warpAffine(picture, other, cv::getRotationMatrix2D(centre, 37, 1), picture.size(),
                   cv::INTER_CUBIC);
    index.Apply({{{.id = files[i]}, Must(family.Extract({.pixels = picture, .valid = disc}))}}, 1);
    turned[i] = Must(family.Extract({.pixels = other, .valid = disc}));
  });
  const IndexSnapshot snapshot = index.Snapshot();
  std::size_t found = 0;
  for (std::size_t i = 0; i < files.size(); ++i)
    found +=
        snapshot.Nearest(turned[i].data(), {.k = 1}).hits[0].entry.item->id == files[i] ? 1 : 0;
  fmt::print("{} of {} discs\n", found, files.size());
  EXPECT_GE(found, files.size() * 95 / 100);
}

TEST(Tiling, CoversEveryPixelInSpansOfBoundedSize) {
  for (const cv::Size scene : {cv::Size(20, 700), cv::Size(512, 256), cv::Size(70001, 300)}) {
    const Tiling tiling = Tiling::Covering(scene, 256, 200);
    cv::Mat1b covered = cv::Mat1b::zeros(scene);
    std::size_t tiles = 0;
    for (const cv::Rect& span : tiling.Spans()) {
      EXPECT_LE(tiling.Box(span).area(), 6 << 20);
      for (int x = span.x; x < span.br().x; ++x, ++tiles)
        covered(tiling.Box(cv::Point(x, span.y))) = 1;
    }
    EXPECT_EQ(tiles, tiling.count());
    EXPECT_EQ(cv::countNonZero(covered), scene.area());
  }
}

TEST(GeoBox, MeetsFootprintsAcrossTheAntimeridian) {
  const std::vector<LonLat> across{{179, 1}, {179, 0}, {-179, 0}, {-179, 1}};
  EXPECT_TRUE((GeoBox{-179.5, 0, -170, 5}.Meets(across)));
  EXPECT_TRUE((GeoBox{170, 0, -170, 5}.Meets(across)));
  EXPECT_FALSE((GeoBox{-10, 0, 10, 5}.Meets(across)));
  EXPECT_FALSE((GeoBox{-180, -90, 180, 90}.Meets({})));
}

}  // namespace
}  // namespace weft::test
