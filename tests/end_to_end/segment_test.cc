#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/image/gdal.h"
#include "tests/support/process.h"
#include "tests/support/tiff.h"
#include "tools/patterns.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

double WrongShare(const cv::Mat& labels, const cv::Mat& truth) {
  return cv::countNonZero(labels != truth) / static_cast<double>(truth.total());
}

class Segment : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : kNames) {
      for (int i = 0; i < 3; ++i)
        files_.Write(fmt::format("classes/{}/{}.png", name, i), Pattern(name, 128, 10 + i));
    }
  }

  // Two halves, and a disc across them.
  cv::Mat Mosaic(cv::Size size) {
    truth_ = cv::Mat1b::zeros(size);
    truth_.colRange(size.width / 2, size.width) = 1;
    cv::circle(truth_, cv::Point(size / 2), size.height / 4, 2, cv::FILLED);
    cv::Mat picture(size, CV_8UC3);
    for (int label = 0; label < 3; ++label)
      DrawPattern(kNames[label], size, label).copyTo(picture, truth_ == label);
    return picture;
  }

  cv::Mat1b Labels(Arguments arguments) {
    arguments.insert(arguments.begin(), {"segment", files_.Write("mosaic.png", Mosaic({250, 201})),
                                         "-o", files_ / "labels.png"});
    server_.Json(arguments);
    return cv::imread(files_ / "labels.png", cv::IMREAD_UNCHANGED);
  }

  static constexpr std::array kNames{"dots", "gravel", "wood"};
  TestServer server_;
  TempDir files_;
  cv::Mat1b truth_;
};

TEST_F(Segment, TakesItsClassesFromExamplesACollectionScribblesOrANumber) {
  cv::Mat1b labels = Labels({"--examples", files_ / "classes", "--overlay", files_ / "overlay.png",
                             "--confidence", files_ / "sure.png"});
  EXPECT_LT(WrongShare(labels, truth_), 0.01);
  EXPECT_EQ(cv::imread(files_ / "overlay.png").size(), truth_.size());
  const cv::Mat1b sure = cv::imread(files_ / "sure.png", cv::IMREAD_UNCHANGED);
  EXPECT_GT(cv::mean(sure.col(20))[0], 240);
  EXPECT_LT(cv::mean(sure.col(125))[0], cv::mean(sure.col(20))[0] - 10);

  server_.Json({"ingest", "c", files_ / "classes"});
  EXPECT_LT(WrongShare(Labels({"--collection", "c"}), truth_), 0.02);

  cv::Mat3b strokes(truth_.size(), cv::Vec3b(255, 255, 255));
  cv::line(strokes, {20, 20}, {40, 180}, {200, 0, 0}, 4, cv::LINE_AA);
  cv::line(strokes, {230, 20}, {210, 180}, {0, 200, 0}, 4, cv::LINE_AA);
  cv::line(strokes, {95, 90}, {155, 110}, {0, 0, 200}, 4, cv::LINE_AA);
  EXPECT_LT(WrongShare(Labels({"--scribbles", files_.Write("strokes.png", strokes)}), truth_),
            0.02);

  labels = Labels({"--regions", "3"});
  cv::Mat1b renamed(labels.size(), 9);
  for (const cv::Point inside : {cv::Point(20, 100), cv::Point(230, 100), cv::Point(125, 100)})
    renamed.setTo(truth_(inside), labels == labels(inside));
  EXPECT_LT(WrongShare(renamed, truth_), 0.03);
}

TEST_F(Segment, AGeoreferencedSceneOfSeveralBlocksKeepsItsPlaceAndItsNodata) {
  cv::Mat scene;
  Mosaic({1500, 900}).convertTo(scene, CV_16U, 16, 1);
  scene({0, 0, 800, 100}) = 0;
  truth_({0, 0, 800, 100}) = 255;
  server_.Json({"segment", files_.Write("scene.tif", Tiff(scene, {.nodata = 0, .pixel_size = 2})),
                "--examples", files_ / "classes", "-o", files_ / "map.tif"});
  const auto map = Must(OpenDataset(files_ / "map.tif", ImageFormat::kTiff));
  cv::Mat1b labels(truth_.size());
  ASSERT_EQ(map->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 1500, 900, labels.data, 1500, 900,
                                            GDT_Byte, 0, 0, nullptr),
            CE_None);
  EXPECT_LT(WrongShare(labels, truth_), 0.003);
  std::array<double, 6> transform{};
  map->GetGeoTransform(transform.data());
  EXPECT_THAT(transform, testing::ElementsAre(kEasting, 2, 0, kNorthing, 0, -2));
}

TEST_F(Segment, OddInputsGiveAMapOrACause) {
  const auto run = [&](const cv::Mat& picture, Arguments arguments) {
    arguments.insert(arguments.begin(),
                     {"segment", files_.Write("odd.png", picture), "-o", files_ / "labels.png"});
    return server_.Weft(arguments);
  };
  EXPECT_EQ(run(cv::Mat1b(17, 300, 9), {"--regions", "4"}).exit_code, 0);
  EXPECT_EQ(run(cv::Mat4b(40, 40, cv::Vec4b()), {"--regions", "2"}).exit_code, 0);
  EXPECT_THAT(run(Pattern("dots", 8), {"--regions", "2"}).err, HasSubstr("too small"));
  EXPECT_THAT(run(Pattern("dots"), {"--regions", "1"}).err, HasSubstr("2 to 64 classes"));
  EXPECT_THAT(run(Pattern("dots"), {"--examples", files_ / "classes/dots"}).err,
              HasSubstr("one folder a class"));
  EXPECT_EQ(run(Pattern("dots"), {}).exit_code, 2);
}

TEST_F(Segment, MeetsItsTargetsOnTheTwentyMosaics) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  ASSERT_EQ(RunProgram({Python(), "-B", SharedPath("reference/mosaics.py"),
                        SharedPath("data/vistex"), files_ / "cases"})
                .exit_code,
            0);
  const auto score = [&](const std::string& method) {
    std::vector<double> wrong(20);
    for (int i = 0; i < 20; ++i) {
      const std::string folder = files_ / fmt::format("cases/{:02}/", i);
      server_.Json({"segment", folder + "mosaic.png", "--examples", folder + "train", "-o",
                    folder + "out.png", "--set", "method=" + method});
      wrong[i] =
          100 * WrongShare(cv::imread(folder + "out.png", 0), cv::imread(folder + "truth.png", 0));
    }
    std::ranges::sort(wrong);
    const std::pair found((wrong[9] + wrong[10]) / 2, cv::mean(wrong)[0]);
    Figure(fmt::format("mosaics/{}/median", method), found.first);
    Figure(fmt::format("mosaics/{}/mean", method), found.second);
    return found;
  };
  const auto [median, mean] = score("refined");
  EXPECT_LE(median, 1);
  EXPECT_LE(mean, 3);
  EXPECT_LE(score("slides").second, 30);  // Chance is 80.
}

TEST_F(Segment, ClusterAndTheBarycentreClassifierFindTheClasses) {
  for (const char* preset : {"multiscale", "wavelet-gg"}) {
    server_.Json({"create", preset, "--signature", preset});
    server_.Json({"ingest", preset, files_ / "classes"});
    EXPECT_EQ(server_
                  .Json({"classify", preset, files_.Write("q.png", Pattern("gravel", 128)),
                         "--method", "barycentre"})
                  .at(0)["label"],
              "gravel");
  }
  const std::vector<json> groups = server_.Json({"cluster", "multiscale", "-k", "3"});
  ASSERT_EQ(groups.size(), 3);
  for (int g = 0; g < 3; ++g)
    EXPECT_THAT(groups[g]["ids"].get<std::vector<std::string>>(),
                testing::Each(testing::StartsWith(kNames[g])));
  server_.Json({"create", "mixed", "--signature", "le-mixture"});
  server_.Json({"ingest", "mixed", files_ / "classes"});
  EXPECT_THAT(server_.Weft({"cluster", "mixed", "-k", "2"}).err, HasSubstr("needs barycentres"));
}

double Arr(const TestServer& server, const std::string& set, const std::string& preset,
           const Arguments& settings) {
  Arguments create{"create", "c", "--signature", preset};
  for (const std::string& setting : settings) create.insert(create.end(), {"--set", setting});
  server.Json(create);
  server.Json({"ingest", "c", SharedPath("data/" + set)});
  const double arr =
      server.Json({"evaluate", "c", "--splits", "0", "--resample-rounds", "0"}).at(0)["arr"];
  server.Json({"drop", "c", "--yes"});
  return 100 * arr;
}

TEST(PublishedScores, EveryModelOfTheSlidesIsWithinOneAndAHalfPointsOnVistex) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const TestServer server;
  for (const json& row : json::parse(ReadBytes(SourcePath("tests/golden/slides.json")))) {
    for (int scales = 1; scales <= 2; ++scales) {
      EXPECT_GE(Arr(server, "vistex", row[0],
                    {"wavelet=" + row[1].get<std::string>(), fmt::format("scales={}", scales)}),
                row[1 + scales].get<double>() - 1.5)
          << row;
    }
  }
}

TEST(PublishedScores, BarycentresOverOrientationsHelpOnOutex) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const TestServer server;
  for (const char* wavelet : {"wavelet=db4", "wavelet=dtcwt"}) {
    EXPECT_GT(Arr(server, "outex-sample", "wavelet-gg", {wavelet, "rotation=barycentre"}),
              Arr(server, "outex-sample", "wavelet-gg", {wavelet}));
  }
}

}  // namespace
}  // namespace weft::test
