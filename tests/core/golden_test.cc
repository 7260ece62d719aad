// Stored signatures must keep their meaning. If one of these fails, the extractor has changed:
// undo that, or give the preset a new version and keep this one for the collections that use it.

#include <fstream>

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "core/signature/registry.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

// Integer arithmetic only, so that it is the same everywhere.
cv::Mat GoldenPicture() {
  cv::Mat3b picture(131, 150);
  picture.forEach([](cv::Vec3b& pixel, const int* at) {
    const int y = at[0], x = at[1], wave = std::abs((((3 * x) + y + (y * y / 40)) % 44) - 22);
    const int grain = ((x * 7919) ^ (y * 6007)) % 31;
    pixel = cv::Vec3i(40 + (6 * wave) + grain, 60 + (5 * wave) + (grain / 2),
                      90 + (3 * wave) + (x / 4));
  });
  return picture;
}

// Running the test with WEFT_RECORD_GOLDEN set writes the files that are missing.
TEST(GoldenSignatures, AreWhatEachPresetStillExtracts) {
  for (const auto& [preset, version, make] : BuiltInPresets()) {
    const SignatureFamily current =
        Must(SignatureFamily::Create({.preset = preset, .version = version}));
    const Recipe& recipe = current.recipe();
    const Path path = SourcePath(fmt::format("tests/golden/{}-{}.json", preset, recipe.version));
    if (!std::filesystem::exists(path) && std::getenv("WEFT_RECORD_GOLDEN") != nullptr) {
      Signature values = Must(current.Extract({.pixels = GoldenPicture()}));
      values.resize(current.space().parameter_count());
      std::ofstream(path) << nlohmann::json{{"parameters", recipe.parameters}, {"values", values}}
                          << '\n';
    }
    const auto golden = nlohmann::json::parse(ReadBytes(path));
    const SignatureFamily family =
        Must(SignatureFamily::Create({.preset = recipe.preset,
                                      .parameters = golden["parameters"].get<Parameters>(),
                                      .version = recipe.version}));
    const Signature stored =
        Must(family.space().FromParameters(golden["values"].get<std::vector<float>>()));
    const Signature fresh = Must(family.Extract({.pixels = GoldenPicture()}));
    EXPECT_LT(family.space().Divergence(stored.data(), fresh.data()), 1e-4) << preset;
  }
}

}  // namespace
}  // namespace weft::test
