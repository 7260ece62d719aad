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
#include "proto/methods.h"
#include "weft/v1/service.pb.h"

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
  // Sends 16 items from all over the job before the rest. A new collection chooses its value range
  // from the first deep images, so this helps if the first folder is darker than the others.
  bool spread = false;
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

  // Each call in proto/methods.h that is not marked kCustom is a method of one of these two forms:
  //
  //   absl::StatusOr<v1::SearchResponse> Search(const v1::SearchRequest& request) const;
  //   absl::StatusOr<v1::ClusterResponse> Cluster(const v1::ClusterRequest& request,
  //                                               const OnProgress& on_progress = nullptr) const;
  //
  // The second is for the calls that stream their progress, and returns their last response.
  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_UNARY_METHOD(Name, access, lane, client) \
  WEFT_UNLESS_CUSTOM(                                 \
      client, absl::StatusOr<v1::Name##Response> Name(const v1::Name##Request& request) const;)
#define WEFT_STREAMED_METHOD(Name, access, lane, client)              \
  WEFT_UNLESS_CUSTOM(client, absl::StatusOr<v1::Name##Response> Name( \
                                 const v1::Name##Request& request,    \
                                 const OnProgress& on_progress = nullptr) const;)
  // NOLINTEND(bugprone-macro-parentheses)
  WEFT_METHODS(WEFT_UNARY_METHOD, WEFT_STREAMED_METHOD, WEFT_STREAMED_METHOD)

  // Succeeds if the server can answer searches.
  absl::Status CheckHealth() const;
  // Without a token that the server knows, only `read_only` is filled in.
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;

  // Fails only if the job as a whole does. Resumes by itself after a lost connection, and sends
  // again the items that an overloaded server refused.
  absl::Status Ingest(const IngestJob& job) const;
  // Visits the items of every page from `request` on.
  absl::Status ForEachItem(v1::ListItemsRequest request,
                           const std::function<void(const v1::Item&)>& visit) const;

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

  absl::StatusOr<v1::Tuning> Tune(const TuneJob& job,
                                  const OnProgress& on_progress = nullptr) const;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace weft
