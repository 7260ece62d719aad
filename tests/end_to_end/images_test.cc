// Deep, masked and georeferenced images, through the real programs.

#include <csignal>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/process.h"
#include "tests/support/tiff.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

cv::Mat Scaled(const cv::Mat& picture, int depth, double scale) {
  cv::Mat converted;
  picture.convertTo(converted, depth, scale);
  return converted;
}

class Images : public testing::Test {
 protected:
  // The largest divergence between any two files of a folder, both in a collection and outside one.
  double LargestDivergence(const std::string& folder) {
    server_.Json({"ingest", folder, files_ / folder});
    const std::vector<Path> forms = FilesUnder(files_ / folder);
    double largest = 0;
    for (const json& answer : server_.Json({"search", folder, files_ / folder, "-k", "99"})) {
      EXPECT_EQ(answer["hits"].size(), forms.size());
      largest = std::max<double>(largest, answer["hits"].back()["divergence"]);
    }
    for (const Path& form : forms)
      largest =
          std::max<double>(largest, server_.Json({"compare", forms[0], form}).at(0)["divergence"]);
    fmt::print("{}: at most {:.2g}\n", folder, largest);
    return largest;
  }

  TestServer server_;
  TempDir files_;
  cv::Mat picture_ = Pattern("marble", 128);
};

TEST_F(Images, OnePictureIsTheSameInEveryForm) {
  cv::Mat opaque, grey, three;
  cv::cvtColor(picture_, opaque, cv::COLOR_BGR2BGRA);
  files_.Write("colour/8.png", picture_);
  files_.Write("colour/16.png", Scaled(picture_, CV_16U, 257));
  files_.Write("colour/16.tif", Tiff(Scaled(picture_, CV_16U, 257)));
  files_.Write("colour/float.tif", Tiff(Scaled(picture_, CV_32F, 1.0 / 255)));
  files_.Write("colour/double.tif", Tiff(Scaled(picture_, CV_64F, 1.0 / 255)));
  files_.Write("colour/rgba.png", opaque);
  files_.Write("colour/rgba.tif", opaque);
  files_.Write("colour/planar.tif", Tiff(picture_, {{"INTERLEAVE=BAND"}}));
  files_.Write("colour/tiled.jpg",
               Tiff(picture_, {{"TILED=YES", "BLOCKXSIZE=48", "BLOCKYSIZE=32", "COMPRESS=LZW"}}));
  EXPECT_LT(LargestDivergence("colour"), 1e-3);

  cv::cvtColor(picture_, grey, cv::COLOR_BGR2GRAY);
  cv::cvtColor(grey, three, cv::COLOR_GRAY2BGR);
  files_.Write("grey/one.png", grey);
  files_.Write("grey/three.png", three);
  files_.Write("grey/palette.tif", Tiff(255 - grey, {.grey_palette = true}));
  files_.Write("grey/palette.png", Tiff(255 - grey, {.grey_palette = true, .driver = "PNG"}));
  files_.Write("grey/white.tif", Tiff(255 - grey, {{"PHOTOMETRIC=MINISWHITE"}}));
  files_.Write("grey/twelve.tif", Tiff(Scaled(grey, CV_16U, 4095.0 / 255), {{"NBITS=12"}}));
  EXPECT_LT(LargestDivergence("grey"), 1e-3);
}

TEST_F(Images, ACollectionKeepsTheRangeThatItsFirstImagesChose) {
  const std::string twelve = files_.Write("twelve.png", Scaled(picture_, CV_16U, 4095.0 / 255)),
                    full = files_.Write("full.png", Scaled(picture_, CV_16U, 257));
  EXPECT_EQ(
      server_
          .Weft({"ingest", "c", files_.Write("tiny.png", Scaled(Pattern("dots", 8), CV_16U, 257))})
          .exit_code,
      1);
  EXPECT_THAT(server_.Weft({"ingest", "c", twelve}).err, HasSubstr("value_range=0,4095"));
  server_.Stop(SIGKILL);
  server_.Start();
  EXPECT_LT(server_.Json({"search", "c", files_.Write("eight.png", picture_)})
                .at(0)["hits"][0]["divergence"],
            1e-3);
  for (const char* command : {"ingest", "search"})
    EXPECT_THAT(server_.Weft({command, "c", full}).err, HasSubstr("far outside value_range"));
  EXPECT_LT(server_.Json({"compare", twelve, files_ / "eight.png", "--set", "value_range=0:4095"})
                .at(0)["divergence"],
            1e-3);
}

TEST_F(Images, UnlikePixelSizesAreRefusedUnlessTheyAreResampled) {
  const cv::Mat fine = Pattern("marble", 512);
  cv::Mat coarse;
  cv::resize(fine, coarse, {128, 128}, 0, 0, cv::INTER_AREA);
  files_.Write("fine.tif", Tiff(fine, {.pixel_size = 0.5}));
  files_.Write("coarse.png", coarse);
  const std::string manifest =
      files_.Write("list.csv", "path;label;pixel size\r\ncoarse.png;marble;2,0\r\n");
  server_.Json({"ingest", "native", files_ / "fine.tif"});
  EXPECT_EQ(server_.Json({"list", "native"}).at(0)["pixel_size"], 0.5);
  EXPECT_THAT(server_.Weft({"ingest", "native", "--manifest", manifest}).err,
              HasSubstr("--set pixel_size"));

  EXPECT_THAT(server_
                  .Weft({"search", "native", "--id", "fine.tif", "--positive-image",
                         files_.Write("coarse.tif", Tiff(coarse, {.pixel_size = 2}))})
                  .err,
              HasSubstr("--set pixel_size"));

  server_.Json({"create", "common", "--set", "pixel_size=2"});
  server_.Json({"ingest", "common", "--manifest", manifest});
  EXPECT_LT(server_.Json({"search", "common", files_ / "fine.tif"}).at(0)["hits"][0]["divergence"],
            0.01);
  EXPECT_THAT(server_.Weft({"search", "common", files_ / "coarse.png"}).err,
              HasSubstr("--pixel-size"));
}

TEST_F(Images, ARegionIsPartOfAnItemsContentAndOfItsKeptOriginal) {
  const std::string whole = files_.Write("a.png", picture_),
                    crop = files_.Write("crop.png", cv::Mat(picture_({10, 20, 64, 48})));
  server_.Json({"create", "c", "--keep-originals"});
  server_.Json({"ingest", "c", whole, "--region", "10,20,64,48"});
  EXPECT_EQ(server_.Json({"ingest", "c", whole, "--region", "64x48+10+20"}).at(0)["status"],
            "unchanged");
  EXPECT_THAT(server_.Weft({"ingest", "c", whole}).err, HasSubstr("other content"));
  const json hit =
      server_.Json({"search", "c", whole, "--polygon", "10,20 74,20 74,68 10,68"}).at(0)["hits"][0];
  EXPECT_EQ(hit["divergence"], 0);
  EXPECT_EQ(hit["box"], (json{10, 20, 64, 48}));
  server_.Json(
      {"synthesize", "a.png", "--collection", "c", "--size", "64", "-o", files_ / "x.png"});
  server_.Json({"synthesize", crop, "--size", "64", "-o", files_ / "y.png"});
  EXPECT_TRUE(ReadBytes(files_ / "x.png") == ReadBytes(files_ / "y.png"));
}

TEST_F(Images, SampleFilesAreRefusedOnlyForSizeNoValidPixelsOrANamedSetting) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  int stored = 0;
  for (const json& item :
       server_.Weft({"--json", "ingest", "c", SharedPath("data/formats")}).Lines()) {
    stored += item["status"] == "stored" ? 1 : 0;
    EXPECT_THAT(
        item["error"],
        testing::ContainsRegex("^$|too small|valid pixels|value_range|pixel_size|setting page"));
  }
  fmt::print("{} stored\n", stored);
  // Of 250. Most of the rest are under 32 pixels, or have pixels of another size than the first.
  EXPECT_GE(stored, 170);
}

TEST_F(Images, VistexAsTwelveBitsInSixteenRetrievesAsItsOriginal) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const Path original = SharedPath("data/vistex");
  for (const Path& file : FilesUnder(original))
    files_.Write("deep" / file.lexically_relative(original), Scaled(cv::imread(file), CV_16U, 16));
  const auto arr = [&](const std::string& name, const std::string& folder) -> double {
    server_.Json({"ingest", name, folder});
    return server_.Json({"evaluate", name, "--splits", "0"}).at(0)["arr"];
  };
  const double deep = arr("deep", files_ / "deep"), shallow = arr("shallow", original);
  fmt::print("ARR {:.4f} deep, {:.4f} original\n", deep, shallow);
  EXPECT_NEAR(deep, shallow, 0.01);
}

}  // namespace
}  // namespace weft::test
