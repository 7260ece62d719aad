#include <deque>
#include <set>

#include "core/evaluate/report.h"
#include "core/evaluate/split.h"
#include "core/signature/tensor_spaces.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

// Points in space, whose distances are easy to reason about.
class Labelled : public testing::Test {
 protected:
  void Add(const std::string& label, double x, double y = 0, const std::string& scene = "") {
    items_.push_back({.id = fmt::format("{:05}", items_.size()), .label = label});
    if (!scene.empty()) items_.back().metadata["scene"] = scene;
    rows_.push_back(At(x, y));
    entries_.push_back({.item = &items_.back(), .row = rows_.back().data()});
  }

  void AddBlob(const std::string& label, double x, int count) {
    for (int i = 0; i < count; ++i) {
      const double across = random_.Normal();
      Add(label, x + random_.Normal(), across);
    }
  }

  static Signature At(double x, double y = 0) {
    return {static_cast<float>(x), static_cast<float>(y), 0};
  }
  Examples All() const { return {space_, entries_}; }

  MeanSpace space_{Metric::kLogEuclidean};
  std::deque<Item> items_;
  std::deque<Signature> rows_;
  std::vector<IndexEntry> entries_;
  Random random_{5};
  Progress progress_;
};

TEST_F(Labelled, NeighboursVoteByRankAndUnlabelledOnesNever) {
  for (int i = 0; i < 9; ++i) Add("", 0);
  for (const auto& [label, x] : {std::pair("a", 1), {"b", 2}, {"b", 3}, {"b", 4}, {"a", 5}})
    Add(label, x);
  const Examples examples = All();
  const Prediction prediction =
      Must(Classifier::Train(examples, {.k = 5}, progress_)).Predict(examples, At(0).data());
  EXPECT_EQ(examples.labels()[prediction.label], "b");
  EXPECT_THAT(prediction.scores, testing::ElementsAre(6.0 / 15, 9.0 / 15));
  EXPECT_EQ(prediction.support.at(0).entry.item->id, "00010");
}

TEST_F(Labelled, BothMethodsAreCalibratedOnNewItemsAndFlagAStranger) {
  AddBlob("a", 0, 250);
  AddBlob("b", 2, 250);
  const Examples examples = All();
  for (const ClassifierOptions& options :
       {ClassifierOptions{},
        {.method = ClassifierMethod::kSvm},
        {.method = ClassifierMethod::kSvm, .kernel = SvmKernel::kRoot},
        {.method = ClassifierMethod::kSvm, .kernel = SvmKernel::kThesis}}) {
    const Classifier classifier = Must(Classifier::Train(examples, options, progress_));
    std::array<double, 2> confidence{}, right{}, count{};
    int unknown = 0;
    for (int i = 0; i < 2000; ++i) {
      const double across = random_.Normal();
      const Prediction prediction =
          classifier.Predict(examples, At((2 * (i % 2)) + random_.Normal(), across).data());
      const int sure = prediction.confidence > 0.85 ? 1 : 0;
      confidence[sure] += prediction.confidence;
      right[sure] += prediction.label == i % 2 ? 1 : 0;
      ++count[sure];
      unknown += prediction.unknown ? 1 : 0;
    }
    for (const int sure : {0, 1})
      EXPECT_NEAR(confidence[sure] / count[sure], right[sure] / count[sure], 0.07);
    EXPECT_GT(right[0] + right[1], 0.79 * 2000);  // The best possible is 84 %.
    EXPECT_LT(unknown, 60);
    EXPECT_TRUE(classifier.Predict(examples, At(1, 9).data()).unknown);
  }
}

TEST_F(Labelled, TheSvmLearnsFromMoreExamplesThanItsKernelHolds) {
  for (int i = 0; i < 1500; ++i) {
    const double x = 4 * random_.Uniform(), y = 4 * random_.Uniform();
    Add(std::hypot(x - 2, y - 2) < 1.5 ? "in" : "out", x, y);
  }
  const Examples examples = All();
  const SvmModel model = Must(TrainSvm(examples, SvmKernel::kRoot, progress_, 200)).model;
  int right = 0;
  for (int i = 0; i < examples.size(); ++i)
    right += model.Decide(examples, examples.row(i)).winner == examples.ClassOf(i) ? 1 : 0;
  EXPECT_LE(model.support.size(), 200);
  EXPECT_GT(right, 1470);
}

TEST_F(Labelled, OneExampleAClassIsEnoughButOneClassIsNot) {
  Add("a", 0);
  EXPECT_THAT(Classifier::Train(All(), {}, progress_),
              Fails(absl::StatusCode::kFailedPrecondition, "two labels"));
  Add("b", 5);
  for (const auto method : {ClassifierMethod::kKnn, ClassifierMethod::kSvm}) {
    const Prediction prediction = Must(Classifier::Train(All(), {.method = method}, progress_))
                                      .Predict(All(), At(4.5).data());
    EXPECT_EQ(prediction.label, 1);
    EXPECT_GT(prediction.confidence, 0.5);
  }
}

TEST_F(Labelled, RetrievalScoresMatchAWorkedExample) {
  // From the first item, its class comes at ranks 1 and 3 with itself, and at rank 2 without.
  for (const auto& [label, x] : {std::pair("a", 0), {"b", 1}, {"a", 2}, {"b", 9}}) Add(label, x);
  const RetrievalScores counted = Must(ScoreRetrieval(All(), std::array{0}, {}, progress_));
  EXPECT_DOUBLE_EQ(counted.arr, 0.5);
  EXPECT_DOUBLE_EQ(counted.anmrr, (2 - 1.5) / (5 - 1.5));
  EXPECT_DOUBLE_EQ(counted.map, (1 + (2.0 / 3)) / 2);
  EXPECT_DOUBLE_EQ(counted.cutoffs.at(2).precision, 2.0 / 3);
  EXPECT_DOUBLE_EQ(counted.cutoffs.at(2).recall, 1);
  EXPECT_DOUBLE_EQ(Must(ScoreRetrieval(All(), std::array{0}, GroupsBy(All(), ""), progress_)).map,
                   0.5);
}

TEST(ClassificationScores, MatchAWorkedExample) {
  const auto scores = ClassificationScores::Of({{20, 5, 10, 15}, {25, 0, 0, 25}}, 2);
  EXPECT_DOUBLE_EQ(scores.accuracy.mean, (0.7 + 1) / 2);
  EXPECT_NEAR(scores.accuracy.deviation, 0.3 / std::sqrt(2), 1e-12);
  EXPECT_DOUBLE_EQ(scores.kappa.mean, (0.4 + 1) / 2);
  EXPECT_DOUBLE_EQ(scores.producers_accuracy[0].mean, (0.8 + 1) / 2);
  EXPECT_DOUBLE_EQ(scores.users_accuracy[1].mean, (0.75 + 1) / 2);
  EXPECT_THAT(scores.confusion, testing::ElementsAre(45, 5, 10, 40));
}

TEST_F(Labelled, ASceneNeverFallsOnBothSidesSoItsCopiesCannotFlatterTheScores) {
  // Labels are unrelated to position, but each scene's items sit together.
  for (int scene = 0; scene < 60; ++scene) {
    const double x = 10 * random_.Uniform();
    for (int tile = 0; tile < 6; ++tile)
      Add(scene % 2 == 0 ? "a" : "b", x, tile * 1e-4, std::to_string(scene));
  }
  const std::vector<int> groups = GroupsBy(All(), "scene");
  const Split split = SplitExamples(All(), groups, 0.8, random_);
  std::set<int> trained;
  for (const int example : split.train) trained.insert(groups[example]);
  for (const int example : split.test) EXPECT_FALSE(trained.contains(groups[example]));
  EXPECT_EQ(split.train.size(), 288);

  EXPECT_GT(Must(Evaluate(All(), {}, progress_)).classification->accuracy.mean, 0.95);
  const Evaluation grouped = Must(Evaluate(All(), {.group_by = "scene"}, progress_));
  EXPECT_LT(grouped.classification->accuracy.mean, 0.65);
  EXPECT_FALSE(grouped.query_counts);
  EXPECT_THAT(Evaluate(All(), {.group_by = "site"}, progress_), IsInvalid("'site'"));
}

TEST_F(Labelled, EvaluationRepeatsStopsWhenToldAndShowsLabelsAsText) {
  AddBlob("<script>", 0, 40);
  AddBlob("b", 1, 40);
  const auto page = [&] { return HtmlReport("<b>", {}, {}, Must(Evaluate(All(), {}, progress_))); };
  EXPECT_EQ(page(), page());
  EXPECT_THAT(page(), testing::AllOf(testing::HasSubstr("&lt;script&gt;"),
                                     testing::Not(testing::HasSubstr("<script"))));
  Progress stopping(
      [](const std::string& stage, std::size_t, std::size_t) { return stage != "classifying"; });
  EXPECT_TRUE(absl::IsCancelled(Evaluate(All(), {}, stopping).status()));
}

}  // namespace
}  // namespace weft::test
