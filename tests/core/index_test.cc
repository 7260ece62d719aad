#include "core/search/index.h"

#include <random>
#include <thread>

#include "core/signature/gaussian_space.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

class IndexTest : public testing::Test {
 protected:
  // Few distinct values, so that many divergences tie.
  Signature RandomSignature() {
    const auto step = [this] { return static_cast<float>(random_() % 4); };
    return Must(
        space_.FromParameters(std::vector{50 + step(), step(), 1 + step(), 0.5F, 1 + step()}));
  }

  std::mt19937 random_{7};
  GaussianSpace space_{{{.dimension = 2}}};
  Index index_{space_};
};

TEST_F(IndexTest, DivergenceIsTheSumOfBothKullbackLeiblers) {
  const Signature p = Must(space_.FromParameters(std::vector<float>{0, 0, 1, 0, 1}));
  const Signature q = Must(space_.FromParameters(std::vector<float>{3, 0, 4, 0, 1}));
  EXPECT_NEAR(space_.Divergence(p.data(), q.data()), ((4 + 0.25 - 2) + (9 * (1 + 0.25))) / 2,
              1e-12);
  EXPECT_THAT(space_.FromParameters(std::vector<float>{0, 0, 1, 2, 1}),
              IsInvalid("positive definite"));
}

TEST_F(IndexTest, AnswersAsASortedScanDoesUnderPutsRemovalsFiltersAndLimits) {
  std::map<std::string, Index::Change> model;
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 100; ++i) {
      Index::Change change{
          .item = {.id = std::to_string(random_() % 900), .label = std::to_string(random_() % 3)}};
      if (random_() % 4 != 0) change.signature = RandomSignature();
      model[change.item.id] = change;
      index_.Apply({change}, 1);
    }
    index_.Maintain(true);
    SearchOptions options{.k = 1 + (random_() % 700), .max_divergence = round % 3 == 0 ? 1.5 : 1e9};
    if (round % 2 == 0)
      options.filter.all_of = {{.key = "label", .allowed = NumericRange{.min = 1}}};
    const Signature query = RandomSignature();
    std::vector<std::pair<double, std::string>> expected, found;
    for (const auto& [id, change] : model) {
      if (change.signature.empty() || (round % 2 == 0 && change.item.label == "0")) continue;
      const double divergence = space_.Divergence(query.data(), change.signature.data());
      if (divergence <= options.max_divergence) expected.emplace_back(divergence, id);
    }
    std::ranges::sort(expected);
    expected.resize(std::min(expected.size(), options.k));
    const IndexSnapshot snapshot = index_.Snapshot();
    for (const Neighbour& hit : snapshot.Nearest(query.data(), options).hits)
      found.emplace_back(hit.divergence, hit.entry.item->id);
    ASSERT_EQ(found, expected);
  }
}

TEST_F(IndexTest, ASnapshotSeesEachItemOnceWhileItIsBeingReplaced) {
  const Signature signature = RandomSignature();
  const auto put = [&](int i) {
    index_.Apply({{.item = {.id = std::to_string(i % 50)}, .signature = signature}}, 1);
  };
  for (int i = 0; i < 50; ++i) put(i);
  const IndexSnapshot first = index_.Snapshot();
  const std::jthread writer([&] {
    for (int i = 0; i < 20000; ++i) put(i);
  });
  const std::jthread maintainer([&](const std::stop_token& stop) {
    for (int i = 0; i < 100000 && !stop.stop_requested(); ++i) index_.Maintain(false);
  });
  for (int i = 0; i < 500; ++i)
    ASSERT_EQ(index_.Snapshot().Nearest(signature.data(), {.k = 99}).hits.size(), 50);
  EXPECT_EQ(first.Entries().size(), 50);
  EXPECT_EQ(first.revision(), 50);
}

TEST(Filter, NeedsTheKeyAndForARangeANumber) {
  const Item item{.label = "oak", .metadata = {{"year", "2019"}, {"site", "north"}}};
  const auto accepts = [&](const Condition& condition) {
    return Filter{{condition}}.Accepts(item);
  };
  EXPECT_TRUE(accepts({"label", std::vector<std::string>{"ash", "oak"}}));
  EXPECT_TRUE(accepts({"year", NumericRange{2019, 2019}}));
  EXPECT_FALSE(accepts({"year", NumericRange{.max = 2018.5}}));
  EXPECT_FALSE(accepts({"site", NumericRange{}}));
  EXPECT_FALSE(accepts({"depth", std::vector<std::string>{""}}));
}

}  // namespace
}  // namespace weft::test
