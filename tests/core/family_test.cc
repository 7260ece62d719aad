// The properties that every signature family has.

#include "core/signature/family.h"

#include <cmath>
#include <limits>

#include <hwy/targets.h>
#include <opencv2/imgproc.hpp>

#include "core/tensor/neighbourhood.h"
#include "tests/support/fixtures.h"
#include "tools/patterns.h"

namespace weft::test {
namespace {

std::vector<Recipe> EveryRecipe() {
  std::vector<Recipe> recipes;
  for (const std::string_view preset : PresetNames())
    recipes.push_back({.preset = std::string(preset)});
  for (const char* preset :
       {"le-gaussian", "le-mixture", "le-joint", "ai-gaussian", "ai-mixture"}) {
    for (const char* rotation : {"mode", "exhaustive"})
      recipes.push_back({preset, {{"rotation", rotation}}});
  }
  recipes.insert(
      recipes.end(),
      {{"le-mixture", {{"components", "auto"}, {"standardise", "true"}}},
       {"ai-mixture", {{"components", "auto"}, {"max_components", "4"}}},
       {"le-gaussian", {{"divergence", "monte-carlo"}}},
       {"copula-gg", {{"wavelet", "dtcwt"}, {"rotation", "barycentre"}, {"marginals", "all"}}},
       {"wavelet-weibull", {{"wavelet", "dtcwt"}, {"rotation", "barycentre"}, {"side", "left"}}},
       {"wavelet-mgmix", {{"wavelet", "db5"}, {"rotation", "barycentre"}}},
       {"elliptical-student", {{"scales", "3"}, {"rotation", "barycentre"}}},
       {"le-joint", {{"neighbourhood", "couple"}, {"components", "2"}}},
       {"le-joint", {{"neighbourhood", "square"}, {"sigma_t", "2,4"}, {"spacing", "5,0"}}},
       {"le-joint", {{"neighbourhood", "none"}, {"sigma_t", "2,4"}, {"rotation", "exhaustive"}}}});
  return recipes;
}

std::string NameOf(const testing::TestParamInfo<Recipe>& info) {
  std::string name = info.param.preset;
  for (const auto& [key, value] : info.param.parameters) name += fmt::format("_{}_{}", key, value);
  std::ranges::replace_if(name, [](char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

class EveryFamily : public testing::TestWithParam<Recipe> {
 protected:
  static cv::Mat Picture(std::string_view name, std::uint64_t seed = 0) {
    return Pattern(name, 160, seed);
  }
  Signature Of(const cv::Mat& pixels, const cv::Mat& valid = {}) const {
    return Must(family_.Extract({.pixels = pixels, .valid = valid}));
  }
  double Between(const Signature& a, const Signature& b) const {
    return space().Divergence(a.data(), b.data());
  }
  const ModelSpace& space() const { return family_.space(); }

  std::vector<Signature> Assorted() const {
    std::vector<Signature> signatures;
    for (const std::string_view name : PatternNames()) signatures.push_back(Of(Picture(name)));
    cv::Mat1b stripes(160, 160);
    stripes.forEach([](std::uint8_t& value, const int* at) { value = at[1] % 8 < 4 ? 0 : 255; });
    for (const cv::Mat1b& odd :
         {stripes, cv::Mat1b(160, 160, std::uint8_t{0}), cv::Mat1b(160, 160, 255)}) {
      signatures.push_back(Of(odd));
    }
    return signatures;
  }

  SignatureFamily family_ = Must(SignatureFamily::Create(GetParam()));
};

TEST_P(EveryFamily, DivergenceIsFiniteSymmetricNeverNegativeZeroOnItselfAndAboveItsBound) {
  const std::vector<Signature> signatures = Assorted();
  for (const Signature& a : signatures) {
    EXPECT_EQ(Between(a, a), 0);
    for (const Signature& b : signatures) {
      const double divergence = Between(a, b);
      float bound = 0;
      space().LowerBounds(a.data(), std::array{b.data()}, &bound);
      EXPECT_TRUE(std::isfinite(divergence));
      EXPECT_GE(divergence, 0);
      EXPECT_EQ(divergence, Between(b, a));
      EXPECT_LE(bound, divergence);
    }
  }
}

TEST_P(EveryFamily, ItsTableHasItsDivergences) {
  std::vector<Signature> signatures;
  std::vector<const float*> rows;
  for (const char* name : {"wood", "dots", "marble"})
    rows.push_back(signatures.emplace_back(Of(Picture(name))).data());
  const simd::Planes table = space().Table(rows),
                     cross = space().CrossTable(rows, std::span(rows).last(2));
  for (int i = 0; i < 9; ++i) {
    const double divergence = Between(signatures[i / 3], signatures[i % 3]);
    EXPECT_NEAR(table[i / 3][i % 3], divergence, 1e-3 * divergence);
    if (i % 3 > 0) {
      EXPECT_NEAR(cross[i / 3][(i % 3) - 1], divergence, 1e-3 * (divergence + 10));
    }
  }
}

TEST_P(EveryFamily, RepeatsExactlyAndSurvivesARoundTripThroughItsRecipeAndParameters) {
  const Signature signature = Of(Picture("wood"));
  const SignatureFamily again = Must(SignatureFamily::Create(family_.recipe()));
  EXPECT_EQ(again.recipe(), family_.recipe());
  EXPECT_EQ(Must(again.Extract({.pixels = Picture("wood")})), signature);
  EXPECT_EQ(Must(again.space().FromParameters(space().ParametersOf(signature.data()))), signature);
}

TEST_P(EveryFamily, PutsAnotherViewOfATextureNearerThanAnotherTexture) {
  // Only the models that claim to ignore rotation are shown it at another angle.
  const auto rotation = family_.recipe().parameters.find("rotation");
  // A barycentre merges subbands but leaves their neighbourhoods on the pixel grid, so it does not.
  const bool turns = rotation == family_.recipe().parameters.end() ||
                     (rotation->second != "none" && rotation->second != "barycentre");
  const Signature stripes = Of(Picture("stripes", 1));
  const cv::Mat other = turns ? Picture("stripes", 2) : Pattern("stripes", 192, 1);
  EXPECT_LT(Between(stripes, Of(other)), Between(stripes, Of(Picture("clouds", 1))));
}

TEST_P(EveryFamily, IgnoresEveryPixelOutsideTheMask) {
  cv::Mat1b valid = cv::Mat1b::zeros(160, 160);
  cv::circle(valid, {80, 80}, 75, 255, cv::FILLED);
  cv::Mat picture;
  Picture("bricks").convertTo(picture, CV_32F);
  const Signature before = Of(picture, valid);
  picture.setTo(cv::Scalar::all(std::numeric_limits<double>::quiet_NaN()), valid == 0);
  EXPECT_EQ(Of(picture, valid), before);
}

TEST_P(EveryFamily, AgreesOnEveryVectorTarget) {
  const Signature own = Of(Picture("marble")), other = Of(Picture("weave"));
  const double apart = Between(own, other);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const Signature again = Of(Picture("marble"));
    EXPECT_LT(Between(again, own), 1e-3 * apart) << hwy::TargetName(target);
    EXPECT_NEAR(Between(again, other), apart, 1e-3 * apart) << hwy::TargetName(target);
    float bound = 0;
    space().LowerBounds(own.data(), std::array{other.data()}, &bound);
    EXPECT_LE(bound, Between(own, other)) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(EveryFamily, RefusesATinyImageAndParametersThatAreNoModel) {
  EXPECT_THAT(family_.Extract({.pixels = Pattern("dots", 8)}),
              IsInvalid("8 x 8 is too small for " + GetParam().preset));
  EXPECT_THAT(family_.Extract({.pixels = Picture("dots"), .valid = cv::Mat1b::zeros(160, 160)}),
              IsInvalid("no valid pixels"));
  EXPECT_THAT(space().FromParameters(std::vector<float>(space().parameter_count() + 1)),
              IsInvalid("values"));
  EXPECT_THAT(space().FromParameters(std::vector<float>(space().parameter_count(), NAN)),
              IsInvalid("not a number"));
}

INSTANTIATE_TEST_SUITE_P(Signature, EveryFamily, testing::ValuesIn(EveryRecipe()), NameOf);

TEST(SignatureFamily, NamesWhatIsWrongWithARecipe) {
  EXPECT_THAT(SignatureFamily::Create({.preset = "sift"}),
              IsInvalid("no preset 'sift'; the presets are multiscale"));
  const auto with = [](const std::string& key, const std::string& value) {
    return SignatureFamily::Create({.preset = "le-gaussian", .parameters = {{key, value}}});
  };
  EXPECT_THAT(with("sigma", "1"), IsInvalid("has no key 'sigma'; its keys are"));
  EXPECT_THAT(with("sigma_g", "1,5"), IsInvalid("sigma_g=1,5 is not allowed"));
  EXPECT_THAT(with("sigma_g", "nan"), IsInvalid("sigma_g=nan is not allowed"));
  EXPECT_THAT(SignatureFamily::Create({.parameters = {{"weights", "1,2"}}}),
              IsInvalid("has 34 features"));
  EXPECT_THAT(with("stride", "0"), IsInvalid("a whole number from 1"));
  EXPECT_EQ(Must(with("sigma_g", "+1.60")).recipe(), Must(with("sigma_t", "5.1")).recipe());
  EXPECT_THAT(SignatureFamily::Create({.version = 99}),
              Fails(absl::StatusCode::kFailedPrecondition, "not version 99"));
}

double Compare(const Recipe& recipe, const cv::Mat& a, const cv::Mat& b) {
  const SignatureFamily family = Must(SignatureFamily::Create(recipe));
  return family.space().Divergence(Must(family.Extract({.pixels = a})).data(),
                                   Must(family.Extract({.pixels = b})).data());
}

TEST(ThesisFamilies, EachRotationStrategyUndoesATurnThatNoneSees) {
  const cv::Mat picture = Pattern("wood", 320);
  cv::Mat turned;
  cv::warpAffine(picture, turned, cv::getRotationMatrix2D({160, 160}, 37, 1), picture.size(),
                 cv::INTER_LANCZOS4);
  const cv::Rect middle(50, 50, 220, 220);
  for (const char* preset : {"le-mean", "le-gaussian", "le-mixture", "le-joint", "ai-mean",
                             "ai-gaussian", "ai-mixture"}) {
    const auto with = [&](const char* rotation) {
      return Compare({preset, {{"rotation", rotation}}}, picture(middle), turned(middle));
    };
    for (const char* rotation : {"centre", "mode", "exhaustive"})
      EXPECT_LT(with(rotation), with("none") / 8) << preset << rotation;
  }
}

TEST(ThesisFamilies, StandardisingRemovesContrastAndBrightness) {
  cv::Mat dim;
  Pattern("wood").convertTo(dim, CV_32F, 0.3, 20);
  EXPECT_GT(Compare({"le-gaussian"}, Pattern("wood"), dim), 1);
  EXPECT_LT(Compare({"le-gaussian", {{"standardise", "true"}}}, Pattern("wood"), dim), 1e-4);
}

TEST(Multiscale, TheGreyVariantIgnoresColourBrightnessAndContrast) {
  cv::Mat grey, dim;
  Pattern("wood").convertTo(dim, CV_32F, 0.05, 20);
  cv::cvtColor(dim, grey, cv::COLOR_BGR2GRAY);
  EXPECT_GT(Compare({"multiscale"}, Pattern("wood"), grey), 1);
  EXPECT_LT(Compare({"multiscale-grey"}, Pattern("wood"), grey), 1e-4);
}

TEST(Multiscale, TellsBrightSpotsFromDarkOnesAndColourFromColour) {
  const cv::Mat picture = Pattern("dots");
  EXPECT_GT(Compare({"multiscale-grey"}, picture, ~picture),
            3 * Compare({"multiscale-grey"}, picture, Pattern("dots", 96, 1)));
  cv::Mat swapped;
  const cv::Mat wood = Pattern("wood");
  cv::cvtColor(wood, swapped, cv::COLOR_BGR2RGB);
  EXPECT_GT(Compare({"multiscale-colour"}, wood, swapped),
            1.5 * Compare({"multiscale"}, wood, swapped));
}

TEST(Neighbours, HaveTheThesisShapesAndTurn) {
  std::vector<std::size_t> sizes;
  for (const Shape shape :
       {Shape::kCouple, Shape::kHalfCross, Shape::kCross, Shape::kHalfSquare, Shape::kSquare})
    sizes.push_back(Neighbours(shape, 3, 3).size());
  EXPECT_THAT(sizes, testing::ElementsAre(1, 2, 4, 4, 8));
  EXPECT_EQ(Neighbours(Shape::kCouple, 3, 5, std::atan2(3, 4)).at(0), cv::Point(-4, -3));
}

TEST(SignatureFamily, AQuarterTurnChangesNothingAtAnySize) {
  for (const char* preset : {"multiscale", "le-gaussian"}) {
    for (const cv::Size size : {cv::Size(64, 64), cv::Size(129, 130), cv::Size(203, 128)}) {
      const cv::Mat picture = DrawPattern("wood", size, 3);
      cv::Mat turned;
      cv::rotate(picture, turned, cv::ROTATE_90_CLOCKWISE);
      EXPECT_LT(Compare({preset}, picture, turned), 1e-5) << preset << size;
    }
  }
}

}  // namespace
}  // namespace weft::test
