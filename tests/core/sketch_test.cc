// The sketch index must never change an answer.

#include <thread>

#include <hwy/targets.h>
#include <opencv2/core.hpp>

#include "core/classify/examples.h"
#include "core/random.h"
#include "core/search/index.h"
#include "core/signature/family.h"
#include "core/signature/gaussian_space.h"
#include "tests/support/fixtures.h"
#include "tools/patterns.h"

namespace weft::test {
namespace {

using Answer = std::vector<std::pair<double, std::string>>;

Answer AnswerOf(std::span<const Neighbour> hits) {
  Answer answer;
  for (const Neighbour& hit : hits) answer.emplace_back(hit.divergence, hit.entry.item->id);
  return answer;
}

class SketchIndex : public testing::Test {
 protected:
  // Clustered, with copies, far outliers, and models that are nearly singular.
  Signature Draw(double drift = 0) {
    const int kind = random_.Below(100);
    Random cluster(random_.Below(40));
    const auto draw = [&](double scale) {
      return scale * (cluster.Normal() + (kind < 5 ? 0 : 0.2 * random_.Normal()));
    };
    std::vector<Gaussian> blocks;
    for (const int size : {13, 2}) {
      const Eigen::MatrixXd root =
          Eigen::MatrixXd::NullaryExpr(size, size, [&] { return draw(0.3); });
      blocks.push_back(
          {.mean = Eigen::VectorXd::NullaryExpr(size,
                                                [&] { return drift + draw(kind == 7 ? 300 : 1); }),
           .covariance = (root * root.transpose()) + Eigen::MatrixXd::Identity(size, size)});
      if (kind == 8) blocks.back().covariance(0, 0) += 1e6;
    }
    return Must(space_.FromParameters(space_.Pack(blocks)));
  }

  void Write(int count, int ids, double drift = 0) {
    for (int i = 0; i < count; ++i) {
      const int id = random_.Below(ids);
      Index::Change change{.item = {.id = std::to_string(id), .label = std::to_string(id % 1000)}};
      if (random_.Below(10) > 0) change.signature = Draw(drift);
      index_.Apply({change}, 1);
    }
  }

  void ExpectAnswersOfAScan(double drift = 0) {
    const IndexSnapshot snapshot = index_.Snapshot();
    for (const double labels : {1000.0, 300.0, 10.0, 0.0}) {
      SearchOptions options;
      if (labels < 1000)
        options.filter.all_of = {{.key = "label", .allowed = NumericRange{.max = labels}}};
      const std::vector<IndexEntry> entries = snapshot.Entries(options.filter);
      for (const std::size_t k : {1, 10, 10, 200}) {
        options.k = k;
        const Signature query = Draw(drift);
        const SearchResult result = snapshot.Nearest(query.data(), options);
        ASSERT_EQ(AnswerOf(result.hits), AnswerOf(NearestOf(space_, query.data(), entries, k)));
        ASSERT_TRUE(result.exact);
      }
    }
  }

  Random random_{3};
  GaussianSpace space_{{{.dimension = 13}, {.dimension = 2, .weight = 0.2}}};
  Index index_{space_};
};

TEST_F(SketchIndex, FindsTheNearestExamplesAsAScanOfThemDoes) {
  Write(12000, 20000);
  index_.Maintain(true);
  const IndexSnapshot snapshot = index_.Snapshot();
  for (const double labels : {1000.0, 600.0, 20.0}) {
    const Examples all(space_, snapshot,
                       {.all_of = {{.key = "label", .allowed = NumericRange{.max = labels}}}});
    for (const Examples& examples : {all, all.Subset(all.Draw(all.size() * 2 / 3, random_))}) {
      for (int q = 0; q < 20; ++q) {
        const Signature query = Draw();
        EXPECT_EQ(AnswerOf(examples.Nearest(query.data(), 8)),
                  AnswerOf(NearestOf(space_, query.data(), examples.entries(), 8)));
      }
    }
  }
}

TEST_F(SketchIndex, NoSketchIsFartherThanItsDivergenceAllowsEvenUnderAForeignBasis) {
  std::vector<Signature> signatures(200);
  std::vector<const float*> sample(100);
  for (int i = 0; i < 200; ++i) signatures[i] = Draw(i < 100 ? 0 : 3);
  for (int i = 0; i < 100; ++i) sample[i] = signatures[i].data();
  const auto sketcher = Sketcher::FromBytes(space_, Sketcher::Fit(space_, sample)->ToBytes());
  EXPECT_EQ(Sketcher::FromBytes(space_, sketcher->ToBytes().substr(0, 800)), nullptr);
  int tight = 0;
  for (int i = 0; i < 4000; ++i) {
    const float *a = signatures[random_.Below(200)].data(),
                *b = signatures[random_.Below(200)].data();
    const auto one = sketcher->Of(a), other = sketcher->Of(b);
    if (!one || !other) continue;
    const double distance = cv::norm(*one, *other),
                 reach = Sketcher::Reach(space_.Divergence(a, b));
    ASSERT_LE(distance, reach);

    tight += distance > reach / 2 ? 1 : 0;
  }
  EXPECT_GT(tight, 400);
}

TEST_F(SketchIndex, StaysExactUnderWritesFiltersCompactionAndRefitsOnEveryVectorTarget) {
  for (int round = 0; round < 8; ++round) {
    Write(round % 2 == 0 ? 9000 : 300, 6000, round / 2.0);
    ExpectAnswersOfAScan(round / 2.0);
    index_.Maintain(round % 3 == 0);
    ASSERT_LT(index_.Snapshot().unsketched(), Slots::kBlock);
    ExpectAnswersOfAScan(round / 2.0);
  }
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    ExpectAnswersOfAScan(3);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(SketchIndex, StaysExactWhileAnotherThreadMaintainsIt) {
  Write(5000, 5000);
  const std::jthread maintainer([&](const std::stop_token& stop) {
    for (int i = 0; i < 100000 && !stop.stop_requested(); ++i) {
      index_.Maintain(i % 2 == 0, stop);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  for (int round = 0; round < 15; ++round) {
    Write(2500, 5000);
    ExpectAnswersOfAScan();
  }
}

// Counts the divergences that a search takes.
class CountingSpace : public GaussianSpace {
 public:
  explicit CountingSpace(bool with_terms)
      : GaussianSpace(std::vector{GaussianBlock{.dimension = 26}}), with_terms_(with_terms) {}

  double Divergence(const float* a, const float* b) const override {
    ++count;
    return GaussianSpace::Divergence(a, b);
  }
  void LowerBounds(const float* query, std::span<const float* const> rows,
                   float* out) const override {
    ModelSpace::LowerBounds(query, rows, out);  // NOLINT(bugprone-parent-virtual-call)
  }
  std::vector<GaussianTerm> GaussianTerms() const override {
    return with_terms_ ? GaussianSpace::GaussianTerms() : std::vector<GaussianTerm>();
  }

  mutable std::atomic<int> count = 0;

 private:
  bool with_terms_;
};

TEST(SketchSearch, ComparesFewItemsAndSaysWhenItUsedAShortList) {
  const SignatureFamily family = Must(SignatureFamily::Create({.preset = "multiscale-grey"}));
  std::vector<Index::Change> changes;
  for (const std::string_view name : PatternNames()) {
    const Raster scene{.pixels = Pattern(name, 400)};
    for (int i = 0; i < 1600; ++i) {
      changes.push_back({{.id = fmt::format("{}{}", name, i)},
                         Must(family.Extract(Crop(scene, {i % 40 * 9, i / 40 * 9, 40, 40})))});
    }
  }
  const Signature query = Must(family.Extract({.pixels = Pattern("marble", 40, 5)}));
  for (const bool bounded : {true, false}) {
    const CountingSpace space(bounded);
    Index index(space);
    index.Apply(changes, 1);
    index.Maintain(true);
    space.count = 0;
    const SearchResult quick = index.Snapshot().Nearest(query.data(), {});
    EXPECT_LT(space.count, changes.size() / 8);
    EXPECT_EQ(quick.exact, bounded);
    const SearchResult full = index.Snapshot().Nearest(query.data(), {.exact = true});
    EXPECT_TRUE(full.exact);
    EXPECT_EQ(AnswerOf(full.hits),
              AnswerOf(NearestOf(space, query.data(), index.Snapshot().Entries(), 10)));
    EXPECT_EQ(AnswerOf(quick.hits).at(0), AnswerOf(full.hits).at(0));
  }
}

TEST(Sketcher, BoundsTheDivergenceOfWellConditionedGaussiansOfManyDimensions) {
  constexpr int kDimension = 330;
  const GaussianSpace space(std::vector{GaussianBlock{.dimension = kDimension}});
  Random random(3);
  const auto draw = [&] {
    const Eigen::VectorXd mean =
        Eigen::VectorXd::NullaryExpr(kDimension, [&] { return random.Normal() / 20; });
    // The variances span four orders of magnitude.
    const Eigen::VectorXd variances = Eigen::VectorXd::NullaryExpr(
        kDimension, [&](Eigen::Index i) { return std::pow(10, i % 5) * (1 + random.Uniform()); });
    return Must(
        space.FromParameters(space.Pack(std::array{Gaussian{mean, variances.asDiagonal()}})));
  };
  const Signature a = draw(), b = draw();
  const auto sketcher = Sketcher::Fit(space, std::array{a.data(), b.data()});
  const double distance = cv::norm(sketcher->Of(a.data()).value(), sketcher->Of(b.data()).value());
  const double reach = Sketcher::Reach(space.Divergence(a.data(), b.data()));
  EXPECT_LE(distance, reach);
  EXPECT_GT(distance, 0.9 * reach);
}

}  // namespace
}  // namespace weft::test
