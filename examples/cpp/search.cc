// Stores some images on a server, and lists those nearest to the first.
// Usage: search HOST:PORT IMAGE...

#include <fstream>
#include <iostream>
#include <iterator>

#include "client/client.h"

absl::Status StoreAndSearch(const weft::Client& client, const std::vector<std::string>& paths) {
  weft::v1::CreateCollectionRequest create;
  create.set_name("example");
  if (auto made = client.CreateCollection(create);
      !made.ok() && !absl::IsAlreadyExists(made.status()))
    return made.status();

  for (const std::string& path : paths) {
    std::ifstream file(path, std::ios::binary);
    weft::v1::IngestOneRequest ingest;
    ingest.set_collection("example");
    ingest.mutable_item()->set_id(path);
    ingest.mutable_item()->mutable_image()->mutable_data()->assign(std::istreambuf_iterator(file),
                                                                   {});
    WEFT_RETURN_IF_ERROR(client.IngestOne(ingest).status());
  }

  weft::v1::SearchRequest search;
  search.set_collection("example");
  search.mutable_query()->set_id(paths.front());
  WEFT_ASSIGN_OR_RETURN(const weft::v1::SearchResponse found, client.Search(search));
  for (const weft::v1::Hit& hit : found.hits())
    std::cout << hit.divergence() << ' ' << hit.id() << '\n';
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const absl::Status status =
      argc < 3 ? absl::InvalidArgumentError("usage: search HOST:PORT IMAGE...")
               : StoreAndSearch(weft::Client({.address = argv[1]}), {argv + 2, argv + argc});
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
