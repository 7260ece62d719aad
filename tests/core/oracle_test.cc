// Checks on real textures, against the NumPy statement of the signatures.

#include <oneapi/tbb/parallel_for.h>
#include <opencv2/imgcodecs.hpp>

#include "core/search/index.h"
#include "core/signature/family.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

// The relative errors of the divergences between textures of different classes, sorted.
std::vector<double> ErrorsAgainstOracle(const Recipe& recipe, const std::string& oracle_name) {
  const SignatureFamily family = Must(SignatureFamily::Create(recipe));
  Arguments command{Python(), SourcePath("tests/support/oracle.py"), SharedPath("reference"),
                    oracle_name};
  std::vector<Signature> signatures;
  for (const auto& [set, step] : {std::pair("uc-merced", 100), {"vistex", 64}, {"kth-tips", 162}}) {
    const std::vector<Path> files = FilesUnder(SharedPath("data") / set);
    for (std::size_t i = 3; i < files.size(); i += step) {
      command.push_back(files[i]);
      signatures.push_back(Must(family.Extract({.pixels = cv::imread(files[i])})));
    }
  }
  const nlohmann::json expected = RunProgram(command).Lines().at(0);
  std::vector<double> errors;
  for (std::size_t i = 0; i < signatures.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      errors.push_back(
          std::abs((family.space().Divergence(signatures[i].data(), signatures[j].data()) /
                    expected[i][j].get<double>()) -
                   1));
    }
  }
  std::ranges::sort(errors);
  fmt::print("{} pairs: median error {:.2g}, largest {:.2g}\n", errors.size(),
             errors[errors.size() / 2], errors.back());
  return errors;
}

TEST(Oracle, LeGaussianAtStrideOneIsWithinATenthOfAPercent) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  EXPECT_LT(
      ErrorsAgainstOracle({.preset = "le-gaussian", .parameters = {{"stride", "1"}}}, "thesis_le")
          .back(),
      1e-3);
}

TEST(RealTextures, TurnedByNinetyDegreesFindTheirOriginalFirst) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const std::vector<Path> files = FilesUnder(SharedPath("data/uc-merced"));
  for (const char* preset : {"multiscale", "le-gaussian"}) {
    const SignatureFamily family = Must(SignatureFamily::Create({.preset = preset}));
    Index index(family.space());
    std::vector<Signature> turned(files.size());
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) {
      cv::Mat picture = cv::imread(files[i]), quarter;
      index.Apply(
          {{.item = {.id = files[i]}, .signature = Must(family.Extract({.pixels = picture}))}}, 1);
      cv::rotate(picture, quarter, cv::ROTATE_90_CLOCKWISE);
      turned[i] = Must(family.Extract({.pixels = quarter}));
    });
    const IndexSnapshot snapshot = index.Snapshot();
    std::size_t found = 0;
    for (std::size_t i = 0; i < files.size(); ++i) {
      found +=
          snapshot.Nearest(turned[i].data(), {.k = 1}).hits[0].entry.item->id == files[i] ? 1 : 0;
    }
    fmt::print("{}: {} of {}\n", preset, found, files.size());
    EXPECT_GE(found, files.size() * 95 / 100) << preset;
  }
}

}  // namespace
}  // namespace weft::test
