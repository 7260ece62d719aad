#include <numbers>
#include <ranges>
#include <unordered_map>

#include <oneapi/tbb/task_arena.h>
#include <opencv2/imgcodecs.hpp>

#include "core/inspect/image_field.h"
#include "core/inspect/maps.h"
#include "core/search/index.h"
#include "core/signature/family.h"
#include "core/synthesis/field_synthesis.h"
#include "core/synthesis/pixel_synthesis.h"
#include "core/tensor/field_file.h"
#include "tests/support/checkerboard.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

FieldMap Field(const FieldMap& exemplar, int side, int seed, const Settings::Map& given = {}) {
  Settings settings(given);
  const FieldOptions options = FieldOptions::Read(settings);
  Must(settings.Finish("test"));
  Progress progress;
  return Must(SynthesiseField(exemplar, {side, side}, seed, options, progress));
}

cv::Mat Picture(const Raster& exemplar, cv::Size size, int seed, const PixelOptions& options = {}) {
  Progress progress;
  cv::Mat picture;
  Must(SynthesisePixels(exemplar, size, seed, options, progress)).convertTo(picture, CV_8U);
  return picture;
}

int PerfectOfTen(int square, int side, const Settings::Map& settings = {}) {
  const FieldMap exemplar = Checkerboard(square);
  int perfect = 0;
  for (int seed = 0; seed < 10; ++seed)
    perfect += IsPerfectCheckerboard(Field(exemplar, side, seed, settings), square) ? 1 : 0;
  fmt::print("squares of {}: {} of 10 perfect\n", square, perfect);
  return perfect;
}

TEST(FieldSynthesis, ReproducesTheThesisCheckerboards) {
  FieldMap flawed = Checkerboard(2);
  flawed(5, 5) = flawed(5, 7);
  ASSERT_FALSE(IsPerfectCheckerboard(flawed, 2));
  EXPECT_EQ(PerfectOfTen(2, 48), 10);
  EXPECT_GE(PerfectOfTen(8, 128), 8);
}

TEST(FieldSynthesis, MonoscaleNeighbourhoodsCarryAPatternDownThePyramid) {
  EXPECT_TRUE(IsPerfectCheckerboard(
      Field(Checkerboard(8), 64, 0, {{"biscale", "false"}, {"levels", "3"}}), 8));
}

TEST(FieldSynthesis, EachOfTheThesisRelaxationsBringsOrderOutOfNoise) {
  const auto order = [](const FieldMap& field) {
    int alternating = 0;
    for (int i = 0; i < 24 * 24; ++i)
      alternating += (field(i)[0] > 2.3) != (field(i / 24, (i + 2) % 24)[0] > 2.3) ? 1 : 0;
    return alternating / (24.0 * 24);
  };
  EXPECT_LT(order(Field(Checkerboard(2), 24, 0, {{"start", "noise"}, {"sweeps", "0"}})), 0.6);
  for (const char* relaxation : {"icm", "metropolis", "annealing"}) {
    for (const char* scan : {"raster", "random"}) {
      EXPECT_GT(order(Field(Checkerboard(2), 24, 0,
                            {{"start", "noise"}, {"relaxation", relaxation}, {"scan", scan}})),
                0.8)
          << relaxation << scan;
    }
  }
}

TEST(FieldSynthesis, KeepsARealFieldsDistributionAndTakesMaskedAndFlatOnes) {
  FieldMap exemplar = Must(ImageField::Of({.pixels = Pattern("gravel", 128)}, {})).map;
  exemplar({0, 0, 30, 30}) = cv::Vec3f::all(NAN);
  EXPECT_LT(FieldDivergence(Field(exemplar, 101, 0, {{"smoothing", "1"}}), exemplar), 0.5);
  const FieldMap flat(20, 20, cv::Vec3f(1, 0, 0));
  EXPECT_EQ(cv::norm(Field(flat, 20, 0), flat), 0);
  Progress progress;
  EXPECT_THAT(SynthesiseField(flat, {20, 20}, 0, {.levels = 4}, progress).status(),
              IsInvalid("no room"));
}

TEST(FieldFile, RoundTripsInBothFormsAndRefusesWhatIsNoField) {
  const FieldMap field = Checkerboard(2)({0, 0, 7, 5}).clone();
  const std::string npy = EncodeFieldNpy(field);
  for (const std::string& bytes : {npy, Must(EncodeFieldTiff(field, {}))})
    EXPECT_LT(cv::norm(Must(DecodeField(bytes)), field, cv::NORM_INF), 1e-5);
  EXPECT_THAT(DecodeField(npy.substr(0, npy.size() - 1)).status(), IsInvalid("truncated"));
  EXPECT_THAT(DecodeField(Encoded(Pattern("dots"), ".tif")).status(),
              IsInvalid("three bands of floats"));
  EXPECT_THAT(DecodeField(Encoded(cv::Mat3f(4, 4, cv::Vec3f(1, 5, 1)), ".png")).status(),
              IsInvalid("not a tensor field"));
}

TEST(Synthesis, GivesTheSameResultOnAnyNumberOfThreadsAndAnotherForAnotherSeed) {
  const Raster exemplar{.pixels = Pattern("bricks")};
  const auto make = [&](int threads, int seed) {
    return tbb::task_arena(threads).execute([&] {
      return std::pair(Picture(exemplar, {150, 97}, seed), Field(Checkerboard(8), 32, seed));
    });
  };
  const auto one = make(1, 0), many = make(tbb::task_arena::automatic, 0), other = make(1, 1);
  EXPECT_EQ(cv::norm(one.first, many.first), 0);
  EXPECT_EQ(cv::norm(one.second, many.second), 0);
  EXPECT_GT(cv::norm(one.first, other.first, cv::NORM_L1), 10 * 150 * 97);
  EXPECT_GT(cv::norm(one.second, other.second), 0);
}

TEST(PixelSynthesis, TilesAtAnySizeOnRequest) {
  const auto seam = [](const cv::Mat& picture) {
    const double inside = cv::norm(picture.colRange(1, picture.cols),
                                   picture.colRange(0, picture.cols - 1), cv::NORM_L1) /
                          (picture.cols - 1);
    return cv::norm(picture.col(0), picture.col(picture.cols - 1), cv::NORM_L1) / inside;
  };
  const Raster exemplar{.pixels = Pattern("clouds", 128)};
  const cv::Mat tile = Picture(exemplar, {203, 131}, 0, {.tileable = true});
  EXPECT_LT(std::max(seam(tile), seam(tile.t())), 1.4);
  EXPECT_GT(seam(Picture(exemplar, {203, 131}, 0)), 3);
}

TEST(PixelSynthesis, FollowsAGivenField) {
  FieldMap follow(1, 2);
  follow(0) = SiteOf(LogTensor::FromAxes(9, 1, 0));
  follow(1) = SiteOf(LogTensor::FromAxes(9, 1, std::numbers::pi / 3));
  const cv::Mat picture =
      Picture({.pixels = Pattern("stripes")}, {200, 100}, 0, {.follow = follow});
  const auto direction = [&](int from) {
    return TextureDirection(
        Must(ImageField::Of({.pixels = picture.colRange(from, from + 80)}, {})).Centre());
  };
  EXPECT_NEAR(direction(0), 90, 5);
  EXPECT_NEAR(direction(120), 30, 5);
}

TEST(PixelSynthesis, TakesNothingFromInvalidPixelsAndTakesOddShapes) {
  Raster exemplar{.pixels = Pattern("gravel"), .valid = cv::Mat1b(96, 96, 255)};
  exemplar.valid({30, 0, 20, 70}) = 0;
  const cv::Mat before = Picture(exemplar, {64, 64}, 0);
  exemplar.pixels.setTo(cv::Scalar(0, 0, 255), exemplar.valid == 0);
  EXPECT_EQ(cv::norm(Picture(exemplar, {64, 64}, 0), before), 0);
  for (const cv::Size size : {cv::Size(32, 32), cv::Size(33, 900)}) {
    EXPECT_EQ(cv::norm(Picture({.pixels = cv::Mat1b(32, 200, 77)}, size, 0, {.tileable = true}),
                       cv::Mat1b(size, 77)),
              0);
  }
}

TEST(PixelSynthesis, TakesNothingFromBeyondACropAndMakesVeryLongPictures) {
  Raster whole{.pixels = Pattern("gravel", 128), .valid = cv::Mat1b(128, 128, 255)};
  whole.valid({30, 30, 4, 4}) = 0;
  const Raster view = Crop(whole, {0, 0, 64, 64});
  EXPECT_EQ(
      cv::norm(Picture(view, {96, 96}, 0),
               Picture({.pixels = view.pixels.clone(), .valid = view.valid.clone()}, {96, 96}, 0)),
      0);
  EXPECT_EQ(Picture({.pixels = Pattern("gravel", 32)}, {70000, 16}, 0).cols, 70000);
}

// The most pixels that one shift of the exemplar explains, judged by exact 3 x 3 blocks.
int LargestCopy(const cv::Mat3b& exemplar, const cv::Mat3b& picture) {
  const auto block = [](const cv::Mat3b& image, int x, int y) {
    std::string bytes;
    for (int row = y; row < y + 3; ++row) bytes.append(image.ptr<char>(row, x), 9);
    return bytes;
  };
  std::unordered_map<std::string, cv::Point> places;
  for (int y = 0; y + 3 <= exemplar.rows; ++y) {
    for (int x = 0; x + 3 <= exemplar.cols; ++x) places[block(exemplar, x, y)] = {x, y};
  }
  std::map<std::pair<int, int>, int> counts{{{0, 0}, 0}};
  for (int y = 0; y + 3 <= picture.rows; ++y) {
    for (int x = 0; x + 3 <= picture.cols; ++x) {
      if (const auto found = places.find(block(picture, x, y)); found != places.end())
        ++counts[{found->second.x - x, found->second.y - y}];
    }
  }
  // A square of n blocks is two pixels wider than its root.
  return static_cast<int>(std::pow(std::sqrt(std::ranges::max(std::views::values(counts))) + 2, 2));
}

TEST(PixelSynthesis, EachVistexTextureIsRecognisedWithoutBeingCopied) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const SignatureFamily family = Must(SignatureFamily::Create({}));
  const std::vector<Path> files = FilesUnder(SharedPath("data/vistex"));
  Index index(family.space());
  for (const Path& file : files)
    index.Apply({{{.id = file, .label = file.parent_path()},
                  Must(family.Extract({.pixels = cv::imread(file)}))}},
                1);
  const IndexSnapshot snapshot = index.Snapshot();
  ASSERT_EQ(LargestCopy(Pattern("gravel"), Pattern("gravel")), 96 * 96);
  int recognised = 0, largest = 0;
  for (std::size_t i = 0; i < files.size(); i += 16) {
    const cv::Mat exemplar = cv::imread(files[i]),
                  picture = Picture({.pixels = exemplar}, {256, 256}, 0);
    const auto hits =
        snapshot.Nearest(Must(family.Extract({.pixels = picture})).data(), {.k = 2}).hits;
    recognised +=
        hits[hits[0].entry.item->id == files[i] ? 1 : 0].entry.item->label == files[i].parent_path()
            ? 1
            : 0;
    largest = std::max(largest, LargestCopy(exemplar, picture));
  }
  fmt::print("{} of 40 recognised; the largest copy is {:.1f} % of its exemplar\n", recognised,
             largest / 163.84);
  EXPECT_GE(recognised, 39);
  EXPECT_LE(largest, 128 * 128 / 4);
}

TEST(PixelSynthesis, TakesAnExemplarThatIsTooSmallForASignatureAtAnySize) {
  EXPECT_EQ(Picture({.pixels = Pattern("dots", 24)}, {64, 64}, 1).size(), cv::Size(64, 64));
}

}  // namespace
}  // namespace weft::test
