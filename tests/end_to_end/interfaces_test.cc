// The command, the C++ client and the gateway get the same treatment, each in its own words.

#include <absl/strings/escaping.h>

#include "base/remedy.h"
#include "client/client.h"
#include "tests/support/cluster.h"
#include "tests/support/http.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::EndsWith;

httplib::Response Post(const TestServer& server, const std::string& method,
                       const std::string& body) {
  return ResponseOf(httplib::Client(server.url()).Post("/v1/" + method, body, "application/json"));
}

class DeepImages : public OnBothStores {
 protected:
  // All are dark but one, near the end, which needs 14 bits.
  static std::string Image(int number) {
    cv::Mat deep;
    Pattern("wood", 64, number).convertTo(deep, CV_16U, number == 38 ? 64 : 1);
    return Encoded(deep);
  }
  std::string RangeOf(const std::string& name) const {
    const json described = server_->Json({"describe", name}).at(0);
    return fmt::format("{} for {}", described["parameters"]["value_range"].get<std::string>(),
                       described["items"].get<int>());
  }
  void Ingest(const std::string& name, ClientOptions options, std::size_t count) const {
    options.address = server_->address();
    const auto load = [](std::size_t number) {
      v1::NewItem item;
      item.set_id(std::to_string(number));
      item.mutable_image()->set_data(Image(static_cast<int>(number)));
      return item;
    };
    server_->Json({"create", name});
    Must(Client(options).Ingest(
        {.collection = name, .count = count, .load = load, .done = [](const auto&) {}}));
  }
};

TEST_P(DeepImages, GetOneRangeThroughEveryInterface) {
  std::string lines;
  for (int number = 0; number < 40; ++number) {
    folder_.Write(fmt::format("in/{:02}.png", number), Image(number));
    lines += json{{"collection", "gateway"},
                  {"item",
                   {{"id", std::to_string(number)},
                    {"image", {{"data", absl::Base64Escape(Image(number))}}}}}}
                 .dump() +
             '\n';
  }
  server_->Json({"ingest", "command", folder_ / "in"});
  Ingest("client", {}, 40);
  server_->Json({"create", "gateway"});
  Post(*server_, "Ingest", lines);
  for (const char* name : {"command", "client", "gateway"})
    EXPECT_EQ(RangeOf(name), "0,16383 for 40") << name;
  EXPECT_EQ(Metric(*server_, R"(weft_calls_total{code="OK",method="CalibrateCollection"})"), 0);
}

TEST_P(DeepImages, AreAnsweredEvenIfTheClientWaitsForEachOrSendsMoreThanItsWindow) {
  Ingest("patient", {.window_items = 1}, 3);
  EXPECT_EQ(RangeOf("patient"), "0,4095 for 3");
  Ingest("long", {}, 300);
  EXPECT_EQ(RangeOf("long"), "0,16383 for 300");
}

WEFT_ON_BOTH_STORES(DeepImages);

TEST(Remedies, AreDataThatEachInterfaceWordsItsOwnWay) {
  const TempDir folder;
  const TestServer server;
  EXPECT_THAT(server.Weft({"list", "c"}).err,
              EndsWith("'c'; `weft collections` lists those that exist\n"));
  v1::ListItemsRequest request;
  request.set_collection("c");
  const absl::Status status = Client({.address = server.address()}).ListItems(request).status();
  EXPECT_THAT(std::string(MessageOf(status)),
              EndsWith("'c'; list the collections to see which exist"));
  EXPECT_EQ(Advice::Of(status).value().name, "list_collections");
  EXPECT_EQ(
      json::parse(
          Post(server, "ListItems", R"({"collection": "c"})").body)["error"]["remedy"]["name"],
      "list_collections");

  // The failure of one item of a stream has its remedy too.
  server.Json({"ingest", "c", folder.Write("a.png", Pattern("wood"))});
  const Outcome outcome =
      server.Weft({"--json", "ingest", "c", folder.Write("a.png", Pattern("dots"))});
  EXPECT_THAT(outcome.Lines().at(0)["error"].get<std::string>(), EndsWith("--prefix to keep both"));
}

}  // namespace
}  // namespace weft::test
