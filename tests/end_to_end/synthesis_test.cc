#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

#include <opencv2/imgcodecs.hpp>

#include "client/client.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

class Synthesis : public testing::Test {
 protected:
  // A request that would run for many minutes.
  v1::SynthesizeRequest Endless() const {
    v1::SynthesizeRequest request;
    request.mutable_image()->set_data(ReadBytes(wood_));
    request.set_width(2048);
    request.set_height(2048);
    request.set_as_field(true);
    (*request.mutable_parameters())["sweeps"] = "2000";
    return request;
  }

  // Returns once the server spends no processor time for a while.
  void WaitUntilIdle() const {
    const auto ticks = [&] {
      std::istringstream stat(ReadBytes(fmt::format("/proc/{}/stat", server_.pid())));
      return std::vector<std::string>(std::istream_iterator<std::string>(stat), {}).at(13);
    };
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    for (std::string before; before != ticks();
         std::this_thread::sleep_for(std::chrono::milliseconds(300))) {
      before = ticks();
      ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "the server is still at work";
    }
  }

  TestServer server_;
  TempDir files_;
  std::string wood_ = files_.Write("wood.png", Pattern("wood", 128));
};

TEST_F(Synthesis, InspectWritesMapsAndAFieldThatNumPyOpens) {
  cv::Mat1b rising(80, 100);
  for (int i = 0; i < 8000; ++i)
    rising(i) = cv::saturate_cast<std::uint8_t>(
        128 + (100 * std::sin(((i % 100) + (i / 100)) / 3.0)));  // NOLINT
  const auto summary =
      server_.Json({"inspect", files_.Write("rising.png", rising), "-o", files_ / "maps"}).at(0);
  EXPECT_NEAR(summary["direction"], 45, 1);
  EXPECT_GT(summary["coherence"], 0.9);
  for (const char* name : {"orientation", "coherence", "energy", "ellipses", "histogram"}) {
    EXPECT_GT(cv::imread(files_ / fmt::format("maps/{}.png", name)).cols, 480) << name;
  }
  const std::string script =
      "import numpy, sys; f = numpy.load(sys.argv[1]); print(f.shape, f[40, 50, 1] > 0);"
      "numpy.save(sys.argv[2], numpy.asfortranarray(f[..., [[0, 1], [1, 2]]], float))";
  const Outcome numpy =
      RunProgram({Python(), "-c", script, files_ / "maps/field.npy", files_ / "saved.npy"});
  EXPECT_EQ(numpy.out, "(80, 100, 3) True\n");

  // However the field is saved, the same one is synthesised from it.
  for (const char* form : {"maps/field.npy", "maps/field.tif", "saved.npy"}) {
    server_.Json({"synthesize", files_ / form, "--from-field", "--field", "--size", "24x16", "-o",
                  files_ / (std::string(form) + ".npy")});
    EXPECT_TRUE(ReadBytes(files_ / (std::string(form) + ".npy")) ==
                ReadBytes(files_ / "maps/field.npy.npy"))
        << form;
  }
}

TEST_F(Synthesis, AStoredItemGivesTheSamePictureAsItsFileAndTheDivergenceIsItsOwn) {
  const auto made =
      server_
          .Json({"synthesize", wood_, "--size", "200x120", "--seed", "3", "-o", files_ / "a.png"})
          .at(0);
  EXPECT_EQ(cv::imread(files_ / "a.png").size(), cv::Size(200, 120));
  EXPECT_EQ(made["divergence"],
            server_.Json({"compare", wood_, files_ / "a.png"}).at(0)["divergence"]);
  server_.Json({"create", "kept", "--keep-originals"});
  for (const char* collection : {"kept", "lost"}) server_.Json({"ingest", collection, wood_});
  server_.Json({"synthesize", "wood.png", "--collection", "kept", "--size", "200x120", "--seed",
                "3", "-o", files_ / "b.png"});
  EXPECT_TRUE(ReadBytes(files_ / "a.png") == ReadBytes(files_ / "b.png"));
  EXPECT_THAT(server_
                  .Weft({"synthesize", "wood.png", "--collection", "lost", "--size", "64", "-o",
                         files_ / "c.png"})
                  .err,
              HasSubstr("--keep-originals"));
  EXPECT_THAT(
      server_.Weft({"synthesize", wood_, "--size", "50000x50000", "-o", files_ / "c.png"}).err,
      HasSubstr("4096 x 4096"));
}

TEST_F(Synthesis, SearchesAreAnsweredWhileItRunsAndCancellingStopsIt) {
  server_.Json({"ingest", "c", wood_});
  const auto search_then_cancel = [&](const v1::Progress& progress) {
    if (progress.done() == 0) return true;
    EXPECT_EQ(server_.Json({"search", "c", wood_}).at(0)["hits"].size(), 1);
    return false;
  };
  EXPECT_TRUE(absl::IsCancelled(
      Client({.address = server_.address()}).Synthesize(Endless(), search_then_cancel).status()));
  WaitUntilIdle();
}

TEST_F(Synthesis, ADeadlineStopsIt) {
  const Client client({.address = server_.address(), .timeout = std::chrono::milliseconds(500)});
  EXPECT_TRUE(absl::IsDeadlineExceeded(client.Synthesize(Endless()).status()));
  WaitUntilIdle();
}

}  // namespace
}  // namespace weft::test
