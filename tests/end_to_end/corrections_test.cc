// An ingest that is run again never undoes what a user has corrected.

#include "tests/support/cluster.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Corrections : public OnBothStores {
 protected:
  // Returns the summary.
  std::string Ingest(const std::string& rows, Arguments more = {}, const char* name = "c") const {
    more.insert(more.begin(), {"ingest", name, "--manifest",
                               folder_.Write("list.csv", "path,label,site,year\n" + rows)});
    const Outcome outcome = server_->Weft(more);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.err;
  }
  // The label and the metadata in one object.
  json Fields(const std::string& id, const char* name = "c") const {
    json item = server_->Json({"get", name, id}).at(0);
    item["metadata"]["label"] = item["label"];
    return item["metadata"];
  }

  std::string image_ = folder_.Write("a.png", Pattern("wood"));
};

TEST_P(Corrections, OutliveTheSameIngestAndOneThatReplacesTheImage) {
  Ingest("a.png,oak,north,2020");
  server_->Json({"update", "c", "a.png", "--label", "ash", "--unset", "site", "--meta", "by=me"});
  const json corrected{{"label", "ash"}, {"year", "2020"}, {"by", "me"}};
  EXPECT_THAT(Ingest("a.png,oak,north,2020"), HasSubstr("kept 2 corrections"));
  EXPECT_EQ(Fields("a.png"), corrected);
  server_->Json({"ingest", "c", image_});
  EXPECT_EQ(Fields("a.png"), corrected);
  folder_.Write("a.png", Pattern("dots"));
  EXPECT_THAT(Ingest("a.png,oak,north,2020", {"--replace"}), HasSubstr("1 stored"));
  EXPECT_EQ(Fields("a.png"), corrected);

  Ingest("a.png,oak,north,", {"--overwrite"});
  EXPECT_EQ(Fields("a.png"), (json{{"label", "oak"}, {"site", "north"}}));
}

TEST_P(Corrections, YieldToNothingButAChangeThatOnlyTheManifestMade) {
  Ingest("a.png,oak,north,2020");
  server_->Json({"update", "c", "a.png", "--label", "ash", "--unset", "site"});
  const std::string summary = Ingest("a.png,elm,south,2021");
  EXPECT_THAT(summary, HasSubstr("1 updated"));
  EXPECT_THAT(summary, HasSubstr("a.png: label stays 'ash', and 'elm' was not applied"));
  EXPECT_THAT(summary, HasSubstr("a.png: site stays unset, and 'south' was not applied"));
  EXPECT_EQ(Fields("a.png"), (json{{"label", "ash"}, {"year", "2021"}}));
  // Once the manifest agrees with the correction, it leads again.
  Ingest("a.png,ash,,");
  Ingest("a.png,yew,,");
  EXPECT_EQ(Fields("a.png"), (json{{"label", "yew"}, {"year", "2021"}}));
}

TEST_P(Corrections, GoWithAnExportAndARebuild) {
  server_->Json({"create", "c", "--keep-originals"});
  Ingest("a.png,oak,north,2020");
  server_->Json({"update", "c", "a.png", "--label", "ash"});
  server_->Json({"rebuild", "c", "rebuilt"});
  server_->Json({"update", "c", "a.png", "--unset", "site"});
  server_->Json({"update", "rebuilt", "a.png", "--meta", "by=me"});
  server_->Json({"rebuild", "c", "rebuilt"});
  server_->Json({"export", "rebuilt", "-o", folder_ / "c.jsonl"});
  server_->Json({"import", "imported", folder_ / "c.jsonl"});
  for (const char* name : {"rebuilt", "imported"}) {
    Ingest("a.png,oak,north,2021", {}, name);
    EXPECT_EQ(Fields("a.png", name), (json{{"label", "ash"}, {"year", "2021"}, {"by", "me"}}));
  }
}

TEST_P(Corrections, OfATileOutliveTheReplacementOfItsScene) {
  for (const int seed : {1, 2}) {
    server_->Json({"ingest", "c", folder_.Write("s.png", Pattern("wood", 128, seed)), "--tile",
                   "64", "--label", "oak", "--replace"});
    if (seed == 1) server_->Json({"update", "c", "s.png#64x64+64+0", "--label", "ash"});
  }
  EXPECT_EQ(server_->Json({"list", "c", "--where", "label=oak"}).size(), 3);
  EXPECT_EQ(Fields("s.png#64x64+64+0")["label"], "ash");
}

class Polygons : public Corrections {
 protected:
  // Squares without ids, by their left edges.
  Outcome IngestSquares(const std::vector<int>& edges, Arguments more = {}, int seed = 0) const {
    json features;
    for (const int x : edges) {
      const json ring{{x, 0}, {x + 40, 0}, {x + 40, 40}, {x, 40}, {x, 0}};
      features.push_back({{"type", "Feature"},
                          {"properties", {{"label", "oak"}}},
                          {"geometry", {{"type", "Polygon"}, {"coordinates", {ring}}}}});
    }
    more.insert(more.begin(),
                {"ingest", "c", folder_.Write("s.png", Pattern("wood", 256, seed)), "--regions",
                 folder_.Write("r.geojson", json{{"features", features}}.dump())});
    return server_->Weft(more);
  }
  std::vector<std::string> Stored() const {
    std::vector<std::string> stored;
    for (const json& item : server_->Json({"list", "c"})) {
      stored.push_back(fmt::format("{} at {} is {}", item["id"].get<std::string>(),
                                   item["box"][0].get<int>(), item["label"].get<std::string>()));
    }
    return stored;
  }
};

TEST_P(Polygons, ThatWereRemovedFromTheirFileAreNamedAndGoOnlyWithTheFlag) {
  IngestSquares({0, 50, 100});
  EXPECT_THAT(IngestSquares({0, 50}).err,
              testing::AllOf(HasSubstr("s.png#3"), HasSubstr("--replace")));
  EXPECT_EQ(Stored().size(), 3);
  EXPECT_THAT(IngestSquares({0, 50}, {"--replace"}).err, HasSubstr("removed 1 stored item"));
  EXPECT_THAT(Stored(), testing::ElementsAre("s.png#1 at 0 is oak", "s.png#2 at 50 is oak"));
}

TEST_P(Polygons, KeepTheirIdsAndCorrectionsWhereverTheyStandInTheirFile) {
  IngestSquares({0, 50, 100});
  server_->Json({"update", "c", "s.png#2", "--label", "ash"});
  EXPECT_EQ(IngestSquares({50, 100}).exit_code, 0);
  EXPECT_EQ(IngestSquares({150, 100, 50}, {"--replace"}, 1).exit_code, 0);
  EXPECT_THAT(Stored(), testing::ElementsAre("s.png#2 at 50 is ash", "s.png#3 at 100 is oak",
                                             "s.png#4 at 150 is oak"));
}

WEFT_ON_BOTH_STORES(Corrections);
WEFT_ON_BOTH_STORES(Polygons);

}  // namespace
}  // namespace weft::test
