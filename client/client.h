// The C++ client of a Weft server.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/limits.h"
#include "base/status.h"
#include "proto/errors.h"
#include "weft/v1/classify.pb.h"
#include "weft/v1/collections.pb.h"
#include "weft/v1/items.pb.h"
#include "weft/v1/scenes.pb.h"
#include "weft/v1/search.pb.h"
#include "weft/v1/segment.pb.h"
#include "weft/v1/status.pb.h"
#include "weft/v1/synthesis.pb.h"
#include "weft/v1/transfer.pb.h"

namespace weft {

// Each is PEM text, and not a path.
struct TlsOptions {
  std::string ca;                // Empty for the system's authorities.
  std::string certificate, key;  // For a server that asks who the client is.
};

struct ClientOptions {
  // HOST:PORT, or several with commas between them. Calls take turns over all their addresses.
  std::string address = kDefaultAddress;
  std::string token;
  // Allows the token to go without TLS to a server that is not on loopback.
  bool allow_cleartext = false;
  std::optional<TlsOptions> tls;
  // For one call, or for an ingest's next answer. By default 5 minutes, and a day for the calls
  // that train or report progress.
  std::optional<std::chrono::milliseconds> timeout;
  // How long to keep trying, with back-off, while the server is unreachable or overloaded.
  std::chrono::milliseconds retry_for = std::chrono::seconds(5);
  // The most items, and roughly the most bytes, that an ingest leaves unacknowledged.
  std::size_t window_items = 256;
  std::size_t window_bytes = std::size_t{128} << 20;
};

// A bulk ingest. Items are loaded as the window has room, so a job may be far larger than memory.
struct IngestJob {
  std::string collection;
  std::size_t count = 0;
  // Loads item `index`, on another thread, and again after a lost connection. A failure fails that
  // item alone.
  std::function<absl::StatusOr<v1::NewItem>(std::size_t index)> load;
  // Called once an item, on the calling thread. `response.index()` is the item's index in the job.
  std::function<void(const v1::IngestResponse& response)> done;
};

// The images of a Tune call, which are loaded one at a time. One that fails to load is left out.
struct TuneJob {
  v1::TuneRequest::Settings settings;
  std::size_t count = 0;
  std::function<absl::StatusOr<v1::TuneRequest>(std::size_t index)> load;
};

// Returning false cancels the call.
using OnProgress = std::function<bool(const v1::Progress&)>;

class Connection;

// Thread-safe, and cheap to copy. proto/weft/v1 has each call's contract.
class Client {
 public:
  // Connects when it is first used.
  explicit Client(ClientOptions options = {});

  // Succeeds if the server can answer searches.
  absl::Status CheckHealth() const;
  // Without a token that the server knows, only `read_only` is filled in.
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;

  absl::StatusOr<v1::CreateCollectionResponse> CreateCollection(
      const v1::CreateCollectionRequest& request) const;
  absl::StatusOr<v1::DescribeCollectionResponse> DescribeCollection(
      const v1::DescribeCollectionRequest& request) const;
  absl::StatusOr<v1::ListCollectionsResponse> ListCollections(
      const v1::ListCollectionsRequest& request) const;
  absl::StatusOr<v1::CalibrateCollectionResponse> CalibrateCollection(
      const v1::CalibrateCollectionRequest& request) const;
  absl::StatusOr<v1::DropCollectionResponse> DropCollection(
      const v1::DropCollectionRequest& request) const;

  // Fails only if the job as a whole does. Resumes by itself after a lost connection, and sends
  // again the items that an overloaded server refused.
  absl::Status Ingest(const IngestJob& job) const;
  absl::StatusOr<v1::IngestOneResponse> IngestOne(const v1::IngestOneRequest& request) const;
  absl::StatusOr<v1::GetItemResponse> GetItem(const v1::GetItemRequest& request) const;
  absl::StatusOr<v1::ListItemsResponse> ListItems(const v1::ListItemsRequest& request) const;
  // Visits the items of every page from `request` on.
  absl::Status ForEachItem(v1::ListItemsRequest request,
                           const std::function<void(const v1::Item&)>& visit) const;
  absl::StatusOr<v1::UpdateItemResponse> UpdateItem(const v1::UpdateItemRequest& request) const;
  absl::StatusOr<v1::DeleteItemResponse> DeleteItem(const v1::DeleteItemRequest& request) const;

  // Sends whatever part of a scene the server does not have yet, and returns its upload id.
  absl::StatusOr<std::string> Upload(const std::filesystem::path& path,
                                     const OnProgress& on_progress = nullptr) const;
  // Uploads a scene, and runs `use` with its upload id. A call that succeeds ends the upload, so if
  // only its reply is lost, the retry finds none. This then uploads the scene and runs `use` again.
  absl::Status WithUpload(const std::filesystem::path& path,
                          const std::function<absl::Status(const std::string& upload_id)>& use,
                          const OnProgress& on_progress = nullptr) const;
  // Calls `done` once an item, and returns the number of tiles that were left out as empty. The
  // server's last response, which names the scene's leftover items, goes to `summary`.
  absl::StatusOr<std::size_t> IngestScene(
      const v1::IngestSceneRequest& request,
      const std::function<void(const v1::IngestResponse&)>& done,
      const OnProgress& on_progress = nullptr, v1::IngestSceneResponse* summary = nullptr) const;
  absl::StatusOr<v1::ClassifySceneResponse> ClassifyScene(
      const v1::ClassifySceneRequest& request, const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::GetSceneResponse> GetScene(const v1::GetSceneRequest& request) const;
  absl::StatusOr<v1::DeleteSceneResponse> DeleteScene(const v1::DeleteSceneRequest& request) const;

  absl::StatusOr<v1::SearchResponse> Search(const v1::SearchRequest& request) const;
  absl::StatusOr<v1::BatchSearchResponse> BatchSearch(const v1::BatchSearchRequest& request) const;
  absl::StatusOr<v1::FindDuplicatesResponse> FindDuplicates(
      const v1::FindDuplicatesRequest& request, const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::ExtractResponse> Extract(const v1::ExtractRequest& request) const;
  absl::StatusOr<v1::CompareResponse> Compare(const v1::CompareRequest& request) const;

  absl::StatusOr<v1::ClassifyResponse> Classify(const v1::ClassifyRequest& request) const;
  absl::StatusOr<v1::ClusterResponse> Cluster(const v1::ClusterRequest& request,
                                              const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::SegmentResponse> Segment(const v1::SegmentRequest& request,
                                              const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const v1::EvaluateRequest& request,
                                                const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::Tuning> Tune(const TuneJob& job,
                                  const OnProgress& on_progress = nullptr) const;

  absl::StatusOr<v1::InspectResponse> Inspect(const v1::InspectRequest& request) const;
  absl::StatusOr<v1::SynthesizeResponse> Synthesize(const v1::SynthesizeRequest& request,
                                                    const OnProgress& on_progress = nullptr) const;

  absl::StatusOr<v1::PreviewResponse> Preview(const v1::PreviewRequest& request) const;

  absl::StatusOr<v1::ExportResponse> Export(const v1::ExportRequest& request) const;
  absl::StatusOr<v1::ImportResponse> Import(const v1::ImportRequest& request) const;
  absl::StatusOr<v1::RebuildResponse> Rebuild(const v1::RebuildRequest& request,
                                              const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::CreateBackupResponse> CreateBackup(
      const v1::CreateBackupRequest& request) const;
  absl::StatusOr<v1::ListBackupsResponse> ListBackups(const v1::ListBackupsRequest& request) const;
  absl::StatusOr<v1::VerifyBackupsResponse> VerifyBackups(
      const v1::VerifyBackupsRequest& request, const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::RestoreBackupResponse> RestoreBackup(
      const v1::RestoreBackupRequest& request, const OnProgress& on_progress = nullptr) const;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace weft
