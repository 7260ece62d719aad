// Synthesis beside G'MIC's syntexturize_matchpatch, on one tile of each VisTex texture.
// Both sides are whole commands on every core, so each time includes its files.

#include "tests/bench/peer.h"
#include "tests/support/process.h"

namespace weft::bench {
namespace {

void Synthesis(benchmark::State& state, int our_side, int peer_side, bool field) {
  if (!test::HasSharedData()) return state.SkipWithError("the folder ../shared is not there");
  const std::vector<test::Path> files = test::FilesUnder(test::SharedPath("data/vistex"));
  const test::TestServer server;
  const test::TempDir folder;
  std::vector<double> ours, theirs;
  const auto exemplar = [&] { return files.at(16 * theirs.size()).string(); };
  const auto run_ours = [&] {
    test::Arguments command{"synthesize", exemplar(),
                            "--size",     std::to_string(our_side),
                            "-o",         folder / (field ? "ours.npy" : "ours.png")};
    if (field) command.emplace_back("--field");
    ours.push_back(server.Json(command).at(0)["divergence"]);
  };
  BesideSelfTimed(state, run_ours, [&] {
    const double time = Milliseconds([&] {
      test::RunProgram({"gmic", exemplar(), "srand", "0", "syntexturize_matchpatch",
                        fmt::format("{0},{0}", peer_side), "output", folder / "peer.png"});
    });
    theirs.push_back(server.Json({"compare", exemplar(), folder / "peer.png"}).at(0)["divergence"]);
    return time;
  });
  state.counters["ours_divergence"] = Median(ours);
  if (!field) state.counters["peer_divergence"] = Median(theirs);
}

BENCHMARK_CAPTURE(Synthesis, picture_256, 256, 256, false)->Iterations(40);
BENCHMARK_CAPTURE(Synthesis, picture_512, 512, 512, false)->Iterations(40);
BENCHMARK_CAPTURE(Synthesis, field_184_beside_picture_512, 184, 512, true)->Iterations(40);

}  // namespace
}  // namespace weft::bench
