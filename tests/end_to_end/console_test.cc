// The JSON gateway, and the console in a real browser.

#include <csignal>
#include <thread>

#include <absl/strings/escaping.h>
#include <opencv2/core.hpp>

#include "tests/support/http.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

httplib::Response Post(const TestServer& server, const std::string& method, const std::string& body,
                       const httplib::Headers& headers = {},
                       const std::string& type = "application/json") {
  return ResponseOf(httplib::Client(server.url()).Post("/v1/" + method, headers, body, type));
}

std::vector<json> Lines(const httplib::Response& response) {
  return Outcome{.out = response.body}.Lines();
}

json ImageOf(const cv::Mat& picture) { return {{"data", absl::Base64Escape(Encoded(picture))}}; }

TEST(Gateway, ServesEveryShapeOfCallWithTheSameAnswersAndErrors) {
  const TestServer server;
  EXPECT_EQ(Post(server, "CreateCollection", R"({"name": "c"})").status, 200);
  std::string requests;
  for (const char* name : {"wood", "dots"})
    requests +=
        json{{"collection", "c"}, {"item", {{"id", name}, {"image", ImageOf(Pattern(name))}}}}
            .dump() +
        "\r\n";
  const std::vector<json> ingested = Lines(Post(server, "Ingest", requests + "{\"item\": 3}"));
  ASSERT_EQ(ingested.size(), 3);
  EXPECT_EQ(ingested[1]["status"], "INGEST_STATUS_STORED");
  EXPECT_THAT(ingested[2]["error"]["message"].get<std::string>(),
              HasSubstr("request 2: this is not a weft.v1.IngestRequest"));

  const httplib::Response found =
      Post(server, "Search", R"({"collection": "c", "query": {"id": "wood"}})",
           {{"X-Request-Id", "mine-1"}});
  EXPECT_EQ(found.get_header_value("X-Request-Id"), "mine-1");
  EXPECT_EQ(Lines(found).at(0)["hits"][1]["divergence"],
            server.Json({"search", "c", "--id", "wood"}).at(0)["hits"][1]["divergence"]);
  EXPECT_EQ(Lines(Post(server, "Cluster", R"({"collection": "c", "groups": 2})"))
                .back()["clusters"]
                .size(),
            2);
  EXPECT_EQ(Lines(Post(server, "Cluster", R"({"collection": "d"})")).back()["error"]["status"],
            "NOT_FOUND");

  EXPECT_EQ(Post(server, "Search", R"({"collection": "d"})").status, 404);
  EXPECT_EQ(Post(server, "CreateCollection", R"({"name": "c"})").status, 409);
  EXPECT_THAT(Post(server, "Search", R"({"colection": "c"})").body, HasSubstr("colection"));
  EXPECT_EQ(Post(server, "Search", std::string(100000, '[')).status, 400);
  EXPECT_EQ(Post(server, "Nothing", "{}").status, 404);
  EXPECT_EQ(Get(server, "/" + std::string(8000, 'a')).status, 404);
  EXPECT_EQ(Post(server, "ListCollections", "").status, 200);
}

TEST(Gateway, TakesTheSameTokens) {
  const TempDir folder;
  const std::string token(20, 'r');
  const TestServer server({"--read-token-file", folder.Write("token", token)});
  const httplib::Headers reader{{"Authorization", "Bearer " + token}};
  EXPECT_EQ(Post(server, "ListCollections", "{}").status, 401);
  EXPECT_EQ(Post(server, "ListCollections", "{}", reader).status, 200);
  EXPECT_EQ(Post(server, "CreateCollection", R"({"name": "c"})", reader).status, 403);
  EXPECT_EQ(Post(server, "Ingest", "{}", reader).status, 403);
  EXPECT_THAT(Get(server, "/").get_header_value("Content-Security-Policy"),
              HasSubstr("default-src 'none'"));
}

TEST(Gateway, AnotherSiteCanNeitherReadNorWrite) {
  const TestServer server;
  const std::string create = R"({"name": "c"})";
  const httplib::Headers rebound{{"Host", "foreign.example"}, {"Origin", "http://foreign.example"}};
  for (const httplib::Headers& headers :
       std::vector<httplib::Headers>{rebound,
                                     {{"Host", "127.0.0.1.foreign.example"}},
                                     {{"Origin", "http://foreign.example"}},
                                     {{"Origin", "http://127.0.0.1:1"}},
                                     {{"Origin", "null"}}}) {
    EXPECT_EQ(Post(server, "CreateCollection", create, headers).status, 403);
    EXPECT_EQ(Get(server, "/metrics", headers).status, 403);
  }
  EXPECT_EQ(Post(server, "CreateCollection", create, {}, "text/plain").status, 400);

  // The body of a refused request must not be taken for another request.
  const std::string inner = fmt::format(
      "POST /v1/CreateCollection HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
      "application/json\r\nContent-Length: {}\r\n\r\n{}",
      create.size(), create);
  for (const std::string& path :
       {std::string("/v1/Search"), "/v1/Search?" + std::string(9000, 'a')}) {
    httplib::Client client(server.url());
    client.set_keep_alive(true);
    const auto late = [&](std::size_t, std::size_t, httplib::DataSink& sink) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      return sink.write(inner.data(), inner.size());
    };
    std::signal(SIGPIPE, SIG_IGN);
    client.Post(path, {{"Origin", "http://foreign.example"}}, inner.size(), late, "text/plain");
    EXPECT_THAT(server.Json({"collections"}), testing::IsEmpty());
  }
  EXPECT_EQ(Post(server, "CreateCollection", create, {{"Origin", server.url()}}).status, 200);
}

TEST(Gateway, RefusesAHeadPastItsLimitAndIgnoresRanges) {
  const TestServer server;
  std::signal(SIGPIPE, SIG_IGN);
  const auto status_with = [&](int count) {
    httplib::Headers headers;
    for (int i = 0; i < count; ++i) headers.emplace("X-Padding", std::string(4000, 'a'));
    const httplib::Result result = httplib::Client(server.url()).Get("/healthz", headers);
    return result ? result->status : 0;
  };
  EXPECT_EQ(status_with(10), 200);
  EXPECT_THAT(status_with(20), testing::AnyOf(0, 400));
  EXPECT_EQ(Get(server, "/healthz", {{"Range", "bytes=0-,0-"}}).body, "alive\n");
}

TEST(Console, EveryViewWorksInChromiumWithoutAnError) {
  const TempDir folder;
  for (const char* name : {"bricks", "dots", "marble", "weave", "wood"}) {
    for (int seed = 0; seed < 12; ++seed)
      folder.Write(fmt::format("classes/{}/{}.png", name, seed), Pattern(name, 128, seed));
  }
  cv::Mat deep, mosaic;
  Pattern("bricks", 128, 20).convertTo(deep, CV_16U, 257);
  folder.Write("deep.tif", deep);
  cv::hconcat(Pattern("bricks", 256, 21), Pattern("dots", 256, 22), mosaic);
  const std::string token(20, 'w'), token_file = folder.Write("token", token);
  const TestServer server({"--token-file", token_file});
  server.Json({"--token-file", token_file, "ingest", "land", folder.Write("mosaic.png", mosaic),
               "--tile", "64"});
  const Outcome tour = RunProgram(
      {Python(), SourcePath("tests/console/tour.py"), server.url(), folder.path(), token});
  EXPECT_EQ(tour.exit_code, 0) << tour.out << tour.err;
  EXPECT_THAT(server.Log(), HasSubstr(R"(method="Synthesize" code="CANCELLED")"));
}

}  // namespace
}  // namespace weft::test
