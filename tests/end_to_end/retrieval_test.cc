// Retrieval on the public sets, scored here from the answers of `weft search`.

#include <csignal>

#include "tests/support/process.h"

namespace weft::test {
namespace {

struct Scores {
  double anmrr = 0, arr = 0;
};

// Every class has `size` images, and a query counts among its own results.
Scores Score(const std::vector<nlohmann::json>& answers, int size) {
  Scores total;
  const double ideal = (1 + size) / 2.0, penalty = 2.5 * size,
               count = static_cast<double>(answers.size());
  for (const nlohmann::json& answer : answers) {
    const std::string label = Path(answer["query"].get<std::string>()).parent_path().filename();
    double ranks = penalty * size;
    for (int rank = 1; rank <= 2 * size; ++rank) {
      if (answer["hits"][rank - 1]["label"].get_ref<const std::string&>() != label) continue;
      ranks += rank - penalty;
      total.arr += rank <= size ? 100 / count / size : 0;
    }
    total.anmrr += ((ranks / size) - ideal) / (penalty - ideal) / count;
  }
  return total;
}

Scores IngestAndScore(const std::string& set, const std::string& preset, int size) {
  TestServer server;
  const std::string folder = SharedPath("data/" + set);
  server.Json({"create", "c", "--signature", preset});
  server.Json({"ingest", "c", folder});
  const Arguments search{"--json", "search", "c", folder, "-k", std::to_string(2 * size)};
  const Outcome before = server.Weft(search);
  EXPECT_EQ(server.Stop(SIGTERM).exit_code, 0);
  server.Start();
  EXPECT_TRUE(server.Weft(search).out == before.out) << "the answers changed over a restart";
  const Scores scores = Score(before.Lines(), size);
  fmt::print("{} with {}: ANMRR {:.4f}, ARR {:.2f}\n", set, preset, scores.anmrr, scores.arr);
  return scores;
}

TEST(Retrieval, LeGaussianReproducesTheThesisOnUcMerced) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  EXPECT_NEAR(IngestAndScore("uc-merced", "le-gaussian", 100).anmrr, 0.557, 0.005);
}

TEST(Retrieval, MultiscaleMeetsItsTargets) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  EXPECT_LE(IngestAndScore("uc-merced", "multiscale", 100).anmrr, 0.470);
  EXPECT_GE(IngestAndScore("vistex", "multiscale", 16).arr, 89.5);
  EXPECT_GE(IngestAndScore("outex-sample", "multiscale", 36).arr, 86);
}

}  // namespace
}  // namespace weft::test
