// The service's contract, through the client library.

#include <opencv2/core.hpp>

#include "client/client.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using Code = absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

v1::NewItem ItemOf(const std::string& id, const std::string& bytes, const std::string& label = "") {
  v1::NewItem item;
  item.set_id(id);
  item.set_label(label);
  item.mutable_image()->set_data(bytes);
  return item;
}

class Api : public testing::Test {
 protected:
  void SetUp() override { server_.Json({"create", "c"}); }

  absl::StatusOr<v1::IngestStatus> IngestOne(const v1::NewItem& item) {
    v1::IngestOneRequest request;
    request.set_collection("c");
    *request.mutable_item() = item;
    WEFT_ASSIGN_OR_RETURN(const auto response, client_.IngestOne(request));
    return response.status();
  }

  std::vector<v1::IngestResponse> Ingest(const std::vector<v1::NewItem>& items) {
    std::vector<v1::IngestResponse> responses(items.size());
    Must(client_.Ingest({.collection = "c",
                         .count = items.size(),
                         .load = [&](std::size_t i) { return items[i]; },
                         .done =
                             [&](const v1::IngestResponse& response) {
                               responses.at(response.index()) = response;
                             }}));
    return responses;
  }

  static v1::SearchRequest ById(const std::string& id) {
    v1::SearchRequest request;
    request.set_collection("c");
    request.mutable_query()->set_id(id);
    return request;
  }

  std::vector<std::string> Ids(const v1::SearchRequest& request) {
    std::vector<std::string> ids;
    const v1::SearchResponse response = Must(client_.Search(request));
    for (const v1::Hit& hit : response.hits()) ids.push_back(hit.id());
    return ids;
  }

  TestServer server_;
  Client client_{{.address = server_.address()}};
  std::string wood_ = Encoded(Pattern("wood")), dots_ = Encoded(Pattern("dots"));
};

TEST_F(Api, IngestTellsStoredFromUnchangedUpdatedAndRefused) {
  EXPECT_EQ(Must(IngestOne(ItemOf("a", wood_))), v1::INGEST_STATUS_STORED);
  EXPECT_EQ(Must(IngestOne(ItemOf("a", wood_))), v1::INGEST_STATUS_UNCHANGED);
  EXPECT_EQ(Must(IngestOne(ItemOf("a", wood_, "oak"))), v1::INGEST_STATUS_UPDATED);
  v1::NewItem other = ItemOf("a", dots_);
  EXPECT_THAT(IngestOne(other), Fails(Code::kAlreadyExists, "set `replace`"));
  EXPECT_EQ(Must(client_.Search(ById("a"))).hits(0).label(), "oak");
  other.set_replace(true);
  EXPECT_EQ(Must(IngestOne(other)), v1::INGEST_STATUS_STORED);
  v1::SearchRequest request = ById("");
  request.mutable_query()->mutable_image()->set_data(dots_);
  const v1::SearchResponse response = Must(client_.Search(request));
  ASSERT_EQ(response.hits_size(), 1);
  EXPECT_EQ(response.hits(0).divergence(), 0);
}

TEST_F(Api, EachBadItemFailsAloneAndNamesItsCause) {
  const std::string jpeg = Encoded(Pattern("wood"), ".jpg");
  const auto responses = Ingest({ItemOf("empty", ""), ItemOf("text", "just some words in a file"),
                                 ItemOf("cut.jpg", jpeg.substr(0, jpeg.size() * 9 / 10)),
                                 ItemOf("cut.png", wood_.substr(0, 4000)),
                                 ItemOf("tiny", Encoded(Pattern("wood", 24))), ItemOf("", wood_),
                                 ItemOf("good", wood_), ItemOf("good", dots_)});
  const std::array causes{"empty: the file is empty",
                          "not an image",
                          "truncated",
                          "truncated",
                          "24 x 24 is too small",
                          "the id is empty",
                          "",
                          "request 6 and request 7 have the same id 'good'"};
  for (std::size_t i = 0; i < causes.size(); ++i) {
    EXPECT_EQ(responses[i].status(), i == 6 ? v1::INGEST_STATUS_STORED : v1::INGEST_STATUS_FAILED);
    EXPECT_EQ(responses[i].error().code(),
              static_cast<int>(i == 6 ? Code::kOk : Code::kInvalidArgument));
    EXPECT_THAT(responses[i].error().message(), HasSubstr(causes[i]));
  }
}

TEST_F(Api, SearchFiltersFirstBreaksTiesByIdAndNeverPads) {
  std::vector items{ItemOf("b", wood_, "wood"), ItemOf("a", wood_, "wood"),
                    ItemOf("y", dots_, "dots"), ItemOf("z", dots_, "dots")};
  (*items[3].mutable_metadata())["year"] = "2020";
  Ingest(items);
  v1::SearchRequest request = ById("b");
  EXPECT_THAT(Ids(request), ElementsAre("a", "b", "y", "z"));
  request.set_max_divergence(0);
  EXPECT_THAT(Ids(request), ElementsAre("a", "b"));
  request = ById("b");
  request.set_k(1);
  v1::Condition& condition = *request.mutable_filter()->add_conditions();
  condition.set_key("label");
  condition.set_equals("dots");
  EXPECT_THAT(Ids(request), ElementsAre("y"));
  condition.set_key("year");
  condition.mutable_range()->set_min(2000);
  EXPECT_THAT(Ids(request), ElementsAre("z"));
  condition.mutable_range()->set_max(1999);
  EXPECT_THAT(client_.Search(request), IsInvalid("is empty"));
}

TEST_F(Api, BadSearchesGetTheRightCode) {
  v1::SearchRequest request = ById("missing");
  EXPECT_THAT(client_.Search(request), Fails(Code::kNotFound, "no item 'missing'"));
  request.clear_query();
  EXPECT_THAT(client_.Search(request), IsInvalid("needs an image, an id or a signature"));
  request.set_collection("other");
  EXPECT_THAT(client_.Search(request), Fails(Code::kNotFound, "no collection 'other'"));
  request.set_k(0);
  EXPECT_THAT(client_.Search(request), IsInvalid("k is 0"));
}

TEST_F(Api, AnExtractedSignatureSearchesOnlyACollectionWithItsRecipe) {
  Ingest({ItemOf("a", dots_), ItemOf("b", wood_)});
  v1::ExtractRequest extract;
  extract.mutable_image()->set_data(wood_);
  extract.set_collection("c");
  v1::SearchRequest request = ById("");
  *request.mutable_query()->mutable_signature() = Must(client_.Extract(extract)).signature();
  EXPECT_THAT(Ids(request), ElementsAre("b", "a"));

  v1::CompareRequest compare;
  *compare.mutable_a()->mutable_signature() = request.query().signature();
  compare.mutable_b()->mutable_image()->set_data(dots_);
  EXPECT_EQ(Must(client_.Compare(compare)).divergence(),
            Must(client_.Search(request)).hits(1).divergence());

  (*extract.mutable_recipe()->mutable_parameters())["ridge"] = "0.5";
  *request.mutable_query()->mutable_signature() = Must(client_.Extract(extract)).signature();
  EXPECT_THAT(client_.Search(request), Fails(Code::kFailedPrecondition, "made with ridge=0.5"));
}

TEST_F(Api, TakesAnImageFarOverFourMegabytes) {
  cv::Mat3b noise(2000, 2000);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
  const std::string bytes = Encoded(noise, ".bmp");
  ASSERT_GT(bytes.size(), 8 << 20);
  EXPECT_EQ(Ingest({ItemOf("big", bytes)})[0].status(), v1::INGEST_STATUS_STORED);
}

TEST_F(Api, ListsEveryItemOnceOverSeveralPages) {
  std::vector<v1::NewItem> items(7);
  for (int i = 0; i < 7; ++i) items[i] = ItemOf(std::to_string(6 - i), wood_);
  Ingest(items);
  v1::ListItemsRequest request;
  request.set_collection("c");
  request.set_page_size(3);
  EXPECT_EQ(Must(client_.ListItems(request)).items_size(), 3);
  std::string ids;
  Must(client_.ForEachItem(request, [&](const v1::Item& item) { ids += item.id(); }));
  EXPECT_EQ(ids, "0123456");
}

}  // namespace
}  // namespace weft::test
