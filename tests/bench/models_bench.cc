// EM beside scikit-learn, and the affine-invariant Gaussian beside the log-Euclidean one.

#include "core/models/mixture.h"
#include "core/search/index.h"
#include "core/signature/family.h"
#include "core/tensor/joint_samples.h"
#include "tests/bench/peer.h"
#include "tests/support/process.h"
#include "tools/patterns.h"

namespace weft::bench {
namespace {

// The tensors of a 256 x 256 image at every pixel, alone or with their four neighbours.
void Em(benchmark::State& state) {
  constexpr int kIterations = 20;
  const int components = static_cast<int>(state.range(0));
  const TensorField field =
      ComputeTensorField(ToGrey({.pixels = DrawPattern("marble", {256, 256}, 1)}), {.margin = 21});
  std::vector<JointPart> parts{
      {&field}, {&field, {8, 0}}, {&field, {-8, 0}}, {&field, {0, 8}}, {&field, {0, -8}}};
  parts.resize(state.range(1) / 3);
  const Samples samples = JointSamples(parts, 1, 1 << 20);
  std::string bytes;
  for (int d = 0; d < samples.dimension(); ++d)
    bytes.append(reinterpret_cast<const char*>(samples.points[d]), samples.count() * sizeof(float));
  const test::TempDir folder;
  const auto peer =
      PythonPeer({"em", folder.Write("samples", bytes), std::to_string(samples.dimension()),
                  std::to_string(components), std::to_string(kIterations)});
  const EmOptions options{.components = components, .max_iterations = kIterations, .tolerance = 0};
  BesideSelfTimed(
      state, [&] { benchmark::DoNotOptimize(Mixture<Gaussian>::Fit(samples, options)); }, peer);
}

BENCHMARK(Em)->ArgNames({"K", "D"})->Args({3, 3})->Args({8, 3})->Args({3, 15})->Iterations(3);

// Without the decoding and storing that both share, which would hide the gap.
void AiExtractionBesideLe(benchmark::State& state) {
  const Raster raster{.pixels = DrawPattern("marble", {256, 256}, 1)};
  const auto ai = test::Must(SignatureFamily::Create({"ai-gaussian"})),
             le = test::Must(SignatureFamily::Create({"le-gaussian"}));
  Beside(state, [&] { test::Must(ai.Extract(raster)); }, [&] { test::Must(le.Extract(raster)); });
}

BENCHMARK(AiExtractionBesideLe);

void AiSearchBesideLe(benchmark::State& state) {
  const auto ai = test::Must(SignatureFamily::Create({"ai-gaussian"})),
             le = test::Must(SignatureFamily::Create({"le-gaussian"}));
  Index ai_index(ai.space()), le_index(le.space());
  const std::vector<std::string_view> names = PatternNames();
  for (const std::string_view name : names) {
    const Raster scene{.pixels = DrawPattern(name, {1024, 1024}, 1)};
    for (int i = 0; i < 2500; ++i) {
      const Raster tile = Crop(scene, {i % 50 * 18, i / 50 * 18, 96, 96});
      const Item item{.id = fmt::format("{}{}", name, i)};
      ai_index.Apply({{item, test::Must(ai.Extract(tile))}}, 1);
      le_index.Apply({{item, test::Must(le.Extract(tile))}}, 1);
    }
  }
  const auto searcher = [&](const SignatureFamily& family, const Index& index) {
    std::vector<Signature> queries;
    queries.reserve(names.size());
    for (const std::string_view name : names)
      queries.push_back(test::Must(family.Extract({.pixels = DrawPattern(name, {96, 96}, 2)})));
    return [queries, snapshot = index.Snapshot()] {
      for (const Signature& query : queries)
        benchmark::DoNotOptimize(snapshot.Nearest(query.data(), {}));
    };
  };
  Beside(state, searcher(ai, ai_index), searcher(le, le_index));
}

BENCHMARK(AiSearchBesideLe)->Iterations(20);

}  // namespace
}  // namespace weft::bench
