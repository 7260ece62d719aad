#include "tests/support/workload.h"

#include <set>

#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

constexpr int kIds = 12, kMostSteps = 100000;

v1::Filter Own() {
  v1::Filter filter;
  v1::Condition& condition = *filter.add_conditions();
  condition.set_key("label");
  condition.mutable_range();
  return filter;
}

}  // namespace

Workload::Workload(int writers) {
  for (int seed = 0; seed < 10; ++seed) pictures_.push_back(Encoded(Pattern("marble", 48, seed)));
  for (int w = 0; w < writers; ++w)
    writers_.push_back({.collection = std::to_string(w), .random = Random(w)});
}

void Workload::Start(const std::string& address) {
  for (Writer& writer : writers_) {
    threads_.emplace_back([this, address, &writer](const std::stop_token& stop) {
      const Client client({.address = address, .retry_for = {}});
      for (int step = 0; step < kMostSteps && !stop.stop_requested() && Step(client, writer).ok();)
        ++step;
    });
  }
}

void Workload::Stop() { threads_.clear(); }

absl::Status Workload::Ingest(const Client& client, Writer& writer) {
  v1::CreateCollectionRequest create;
  create.set_name(writer.collection);
  create.set_keep_originals(true);
  if (const auto made = client.CreateCollection(create); !absl::IsAlreadyExists(made.status()))
    WEFT_RETURN_IF_ERROR(made.status());
  std::vector<v1::NewItem> items(1 + writer.random.Below(5));
  int id = writer.random.Below(kIds);
  for (v1::NewItem& item : items) {
    item.set_id(std::to_string(id++ % kIds));
    item.set_label(std::to_string(writer.random.Below(1000)));
    item.set_replace(true);
    item.set_overwrite(true);
    item.mutable_image()->set_data(
        pictures_[writer.random.Below(static_cast<int>(pictures_.size()))]);
    writer.unanswered[item.id()] = {item.image().data(), item.label()};
  }
  absl::Status each;
  const auto done = [&](const v1::IngestResponse& response) {
    if (response.has_error()) return each.Update(ToStatus(response.error()));
    writer.promised[response.id()] = *writer.unanswered.extract(response.id()).mapped();
    ++acknowledged_;
  };
  WEFT_RETURN_IF_ERROR(client.Ingest({.collection = writer.collection,
                                      .count = items.size(),
                                      .load = [&](std::size_t i) { return items[i]; },
                                      .done = done}));
  return each;
}

absl::Status Workload::Step(const Client& client, Writer& writer) {
  const int choice = writer.random.Below(40);
  const std::string id = std::to_string(writer.random.Below(kIds));
  if (choice >= 24 || !writer.promised.contains(id)) return Ingest(client, writer);
  if (choice == 0 && &writer != &writers_.front()) {
    v1::DropCollectionRequest request;
    request.set_name(writer.collection);
    writer.dropping = true;
    WEFT_RETURN_IF_ERROR(client.DropCollection(request).status());
    writer.dropping = false;
    writer.promised.clear();
  } else if (choice < 10) {
    v1::DeleteItemRequest request;
    request.set_collection(writer.collection);
    request.set_id(id);
    writer.unanswered[id] = std::nullopt;
    WEFT_RETURN_IF_ERROR(client.DeleteItem(request).status());
    writer.promised.erase(id);
  } else {
    v1::UpdateItemRequest request;
    request.set_collection(writer.collection);
    request.set_id(id);
    request.set_label(std::to_string(writer.random.Below(1000)));
    writer.unanswered[id] = {writer.promised[id].picture, request.label()};
    WEFT_RETURN_IF_ERROR(client.UpdateItem(request).status());
    writer.promised[id].label = request.label();
  }
  writer.unanswered.clear();
  ++acknowledged_;
  return absl::OkStatus();
}

// A search with its own original must find each item at no distance, which ties the record, the
// attachments and the index together.
Workload::Contents Workload::Read(const Client& client, const std::string& collection) {
  Contents contents;
  std::set<std::size_t> found;
  v1::SearchRequest search;
  search.set_collection(collection);
  search.set_k(2 * kIds);
  *search.mutable_filter() = Own();
  for (int id = 0; id < kIds; ++id) {
    v1::GetItemRequest request;
    request.set_collection(collection);
    request.set_id(std::to_string(id));
    request.set_with_thumbnail(true);
    request.set_with_original(true);
    const auto response = client.GetItem(request);
    if (absl::IsNotFound(response.status())) continue;
    const std::string label = Must(response).item().label();
    contents[request.id()] = {response->original(), label};
    EXPECT_THAT(response->thumbnail(), testing::EndsWith("\xFF\xD9"));
    search.mutable_query()->mutable_image()->set_data(response->original());
    const v1::SearchResponse hits = Must(client.Search(search));
    EXPECT_TRUE(std::ranges::any_of(hits.hits(), [&](const v1::Hit& hit) {
      return hit.id() == request.id() && hit.label() == label && hit.divergence() == 0;
    }));
    found.insert(hits.hits_size());
  }
  EXPECT_THAT(found, testing::Each(contents.size()));
  return contents;
}

void Workload::Check(const Client& client) {
  for (Writer& writer : writers_) {
    const Contents stored = Read(client, writer.collection);
    const auto value = [](const Contents& contents, const std::string& id) {
      return contents.contains(id) ? std::optional(contents.at(id)) : std::nullopt;
    };
    for (int number = 0; number < kIds && !(writer.dropping && stored.empty()); ++number) {
      const std::string id = std::to_string(number);
      EXPECT_TRUE(value(stored, id) == value(writer.promised, id) ||
                  (writer.unanswered.contains(id) && value(stored, id) == writer.unanswered[id]))
          << "item " << id << " of collection " << writer.collection;
    }
    writer.promised = stored;
    writer.unanswered.clear();
    writer.dropping = false;
  }
}

}  // namespace weft::test
