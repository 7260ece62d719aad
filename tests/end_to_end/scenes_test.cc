#include <csignal>

#include <opencv2/core.hpp>

#include "core/image/gdal.h"
#include "tests/support/process.h"
#include "tests/support/tiff.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// 512 x 256 pixels of 10 m. Wood lies on the left and dots on the right, where the last two squares
// of 128 are a strange weave and nodata.
cv::Mat Landscape(int seed) {
  cv::Mat scene;
  cv::hconcat(Pattern("wood", 256, seed), Pattern("dots", 256, seed), scene);
  Pattern("weave", 128).copyTo(scene({384, 0, 128, 128}));
  scene({384, 128, 128, 128}) = 0;
  return scene;
}

class Scenes : public testing::Test {
 protected:
  std::string Write(const std::string& name, int seed) {
    return files_.Write(name, Tiff(Landscape(seed), {.nodata = 0, .pixel_size = 10}));
  }
  std::size_t Count() { return server_.Json({"list", "c"}).size(); }

  TestServer server_;
  TempDir files_;
  std::string scene_ = Write("a.tif", 1);
};

TEST_F(Scenes, EachTileKnowsItsPlaceAndEqualsItsCrop) {
  const Outcome outcome = server_.Weft({"--json", "ingest", "c", scene_, "--tile", "128"});
  EXPECT_EQ(outcome.Lines().size(), 7);
  EXPECT_THAT(outcome.err, HasSubstr("left out 1 tile"));
  EXPECT_THAT(FilesUnder(server_.data() / "spool"), testing::IsEmpty());
  server_.Stop(SIGTERM);
  server_.Start();
  const json hit = server_
                       .Json({"search", "c", scene_, "--region", "128,128,128,128", "--geojson",
                              files_ / "hits.json"})
                       .at(0)["hits"][0];
  EXPECT_EQ(hit["id"], "a.tif#128x128+128+128");
  EXPECT_EQ(hit["scene"], "a.tif");
  EXPECT_EQ(hit["divergence"], 0);
  // The scene's corner is at 3 degrees east, 45.153477 north.
  const json ring =
      json::parse(ReadBytes(files_ / "hits.json"))["features"][0]["geometry"]["coordinates"][0];
  ASSERT_EQ(ring.size(), 5);
  EXPECT_NEAR(ring[0][0], 3 + (1280 / 78600.0), 1e-4);
  EXPECT_NEAR(ring[0][1], 45.153477 - (1280 / 111100.0), 1e-4);
  EXPECT_EQ(server_.Json({"list", "c", "--bbox", "2.9,45.15,3.02,46"}).size(), 2);
  server_.Json({"get", "c", "a.tif", "--thumbnail", files_ / "overview.jpg"});
  EXPECT_GT(ReadBytes(files_ / "overview.jpg").size(), 10000);
}

TEST_F(Scenes, ReplacingOrDeletingOneTakesAllItsTilesAndNoOthers) {
  server_.Json({"ingest", "c", scene_, Write("b.tif", 2), "--tile", "128", "--stride", "64"});
  const std::size_t each = Count() / 2;
  EXPECT_EQ(server_.Json({"search", "c", scene_, "--group-by", "scene"}).at(0)["hits"].size(), 2);
  EXPECT_EQ(server_.Json({"list", "c", "--where", "scene=b.tif"}).size(), each);

  const std::string changed = ReadBytes(Write("a.tif", 3));
  EXPECT_THAT(server_.Weft({"ingest", "c", scene_, "--tile", "256"}).err, HasSubstr("--replace"));
  files_.Write("a.tif", changed.substr(0, changed.size() / 2));
  EXPECT_THAT(server_.Weft({"ingest", "c", scene_, "--tile", "256", "--replace"}).err,
              HasSubstr("truncated"));
  EXPECT_EQ(Count(), 2 * each);
  files_.Write("a.tif", changed);
  server_.Json({"ingest", "c", scene_, "--tile", "256", "--replace"});
  EXPECT_EQ(Count(), each + 2);
  server_.Json({"delete", "c", "b.tif"});
  server_.Stop(SIGKILL);
  server_.Start();
  EXPECT_EQ(Count(), 2);
}

TEST_F(Scenes, AnInterruptedSceneResumes) {
  const Arguments command{"--json", "--retry-for", "0",
                          "ingest", "c",           files_.Write("big.png", Pattern("gravel", 1024)),
                          "--tile", "64",          "--stride",
                          "16"};
  Process ingest(server_.WeftCommand(command));
  WaitUntil([&] { return !ingest.OutSoFar().empty(); });
  server_.Stop(SIGKILL);
  const std::size_t acknowledged = ingest.Wait().Lines().size();
  server_.Start();
  const std::vector<json> again = server_.Weft(command).Lines();
  EXPECT_EQ(again.size(), 61 * 61);
  EXPECT_GE(
      std::ranges::count_if(again, [](const json& item) { return item["status"] == "unchanged"; }),
      acknowledged);
  EXPECT_EQ(Count(), 61 * 61);
}

json Square(double west, double north, double width, double height, const json& properties) {
  return {{"type", "Feature"},
          {"properties", properties},
          {"geometry",
           {{"type", "Polygon"},
            {"coordinates",
             {{{west, north},
               {west, north - height},
               {west + width, north - height},
               {west + width, north},
               {west, north}}}}}}};
}

TEST_F(Scenes, PolygonsInEitherSystemBecomeLabelledItems) {
  const json features{
      Square(kEasting + 100, kNorthing - 200, 1000, 800, {{"Class", "wood"}, {"age", 12}}),
      Square(3.035, 45.15, 0.01, 0.01, {{"label", "dots"}}), Square(0, 0, 1, 1, {})};
  const Outcome outcome =
      server_.Weft({"ingest", "c", scene_, "--regions",
                    files_.Write("stands.geojson", json{{"features", features}}.dump())});
  EXPECT_THAT(outcome.err, HasSubstr("a.tif#3: the polygon covers no pixel"));
  const std::vector<json> items = server_.Json({"list", "c"});
  ASSERT_EQ(items.size(), 2);
  EXPECT_EQ(items[0]["label"], "wood");
  EXPECT_EQ(items[0]["metadata"], (json{{"age", "12"}}));
  EXPECT_EQ(items[0]["box"], (json{10, 20, 100, 80}));
  EXPECT_EQ(items[1]["label"], "dots");
  EXPECT_NEAR(items[1]["box"][0].get<int>(), 275, 1);
}

TEST_F(Scenes, ClassifyingOneWritesAMapAndEvaluatingKeepsEachWhole) {
  for (int seed = 0; seed < 6; ++seed) {
    for (const char* name : {"dots", "wood"})
      files_.Write(fmt::format("train/{}/{}.png", name, seed), Pattern(name, 256, seed));
  }
  server_.Json({"ingest", "c", files_ / "train", "--tile", "128"});
  const json scores = server_.Json({"evaluate", "c"}).at(0);
  EXPECT_EQ(scores["group_by"], "scene");
  EXPECT_EQ(scores["groups"], 12);

  const json legend =
      server_.Json({"classify", "c", scene_, "--tile", "128", "-o", files_ / "map.tif"})
          .at(0)["classes"];
  EXPECT_EQ(legend[1], (json{{"value", 1}, {"label", "wood"}, {"tiles", 4}}));
  const auto map = Must(OpenDataset(files_ / "map.tif", ImageFormat::kTiff));
  std::array<std::uint8_t, 8> values{};
  ASSERT_EQ(map->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 4, 2, values.data(), 4, 2, GDT_Byte, 0,
                                            0, nullptr),
            CE_None);
  EXPECT_THAT(values, testing::ElementsAre(1, 1, 0, 254, 1, 1, 0, 255));
  std::array<double, 6> transform{};
  map->GetGeoTransform(transform.data());
  EXPECT_THAT(transform, testing::ElementsAre(kEasting, 1280, 0, kNorthing, 0, -1280));
  EXPECT_THAT(map->GetProjectionRef(), HasSubstr("32631"));
  EXPECT_EQ(map->GetRasterBand(1)->GetNoDataValue(), 255);
}

}  // namespace
}  // namespace weft::test
