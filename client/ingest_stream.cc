#include "client/ingest_stream.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace weft {
namespace {

v1::IngestResponse Failure(std::size_t index, const absl::Status& status) {
  v1::IngestResponse response;
  response.set_index(index);
  response.set_status(v1::INGEST_STATUS_FAILED);
  *response.mutable_error() = ToError(status);
  return response;
}

// One stream's attempt at the items that are not finished. One thread writes and one reads, so that
// neither can block the other; the calling thread reports and watches for a stall.
class Attempt {
 public:
  Attempt(const Connection& connection, const IngestJob& job, std::vector<bool>& finished)
      : connection_(connection), job_(job), finished_(finished) {}

  bool answered() const { return answered_; }

  absl::Status Run() {
    WEFT_RETURN_IF_ERROR(connection_.Authorise(context_));
    stream_ = connection_.stub().Ingest(&context_);
    std::thread writer([this, skip = finished_] { WriteAll(skip); });
    std::thread reader([this] { ReadAll(); });
    const bool stalled = !ReportAll();
    if (stalled) context_.TryCancel();
    writer.join();
    reader.join();
    const grpc::Status status = stream_->Finish();
    if (stalled) return connection_.Explain({grpc::StatusCode::DEADLINE_EXCEEDED, ""}, context_);
    // We did not cancel, so the server did, as it does when it stops.
    if (status.error_code() == grpc::StatusCode::CANCELLED) {
      return connection_.Explain({grpc::StatusCode::UNAVAILABLE, "it stopped"}, context_);
    }
    return status.ok() ? refusal_ : connection_.Explain(status, context_);
  }

 private:
  struct Sent {
    std::size_t index, bytes;
  };

  void WriteAll(const std::vector<bool>& skip) {
    const ClientOptions& options = connection_.options();
    v1::IngestRequest request;
    request.set_collection(job_.collection);
    for (std::size_t index = 0; index < job_.count; ++index) {
      if (skip[index]) continue;
      absl::StatusOr<v1::NewItem> item = job_.load(index);
      const std::size_t bytes = item.ok() ? item->ByteSizeLong() : 0;
      // The server would end the whole stream for this.
      if (bytes > kMaxMessageBytes / 2)
        item = InvalidArgument("{} is over the limit of {} bytes", item->id(), kMaxImageBytes);
      std::unique_lock lock(mutex_);
      room_.wait(lock, [&] {
        return ended_ || (waiting_ < options.window_items && waiting_bytes_ < options.window_bytes);
      });
      if (ended_) return;
      if (!refusal_.ok()) break;
      if (!item.ok()) {
        responses_.push_back(Failure(index, item.status()));
        news_.notify_one();
        continue;
      }
      sent_.push_back({.index = index, .bytes = bytes});
      ++waiting_;
      waiting_bytes_ += bytes;
      lock.unlock();
      *request.mutable_item() = *std::move(item);
      if (!stream_->Write(request)) return;
    }
    stream_->WritesDone();
  }

  void ReadAll() {
    for (v1::IngestResponse response; stream_->Read(&response);) {
      const std::scoped_lock lock(mutex_);
      const Sent sent = sent_.at(response.index());
      response.set_index(sent.index);
      if (const absl::Status status = ToStatus(response.error()); IsPassing(status)) {
        refusal_ = status;
      } else {
        responses_.push_back(response);
        answered_ = true;
      }
      --waiting_;
      waiting_bytes_ -= sent.bytes;
      room_.notify_one();
      news_.notify_one();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    room_.notify_one();
    news_.notify_one();
  }

  // Returns false if the server stalls.
  bool ReportAll() {
    std::unique_lock lock(mutex_);
    while (!ended_ || !responses_.empty()) {
      const auto has_news = [&] { return ended_ || !responses_.empty(); };
      const bool was_waiting = waiting_ > 0;
      if (!news_.wait_for(lock, connection_.Timeout(Connection::Length::kShort), has_news) &&
          was_waiting)
        return false;
      const std::vector<v1::IngestResponse> responses = std::exchange(responses_, {});
      lock.unlock();
      for (const v1::IngestResponse& response : responses) {
        finished_[response.index()] = true;
        job_.done(response);
      }
      lock.lock();
    }
    return true;
  }

  const Connection& connection_;
  const IngestJob& job_;
  std::vector<bool>& finished_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::IngestRequest, v1::IngestResponse>> stream_;

  std::mutex mutex_;
  std::condition_variable room_, news_;
  std::vector<Sent> sent_;
  std::vector<v1::IngestResponse> responses_;
  std::size_t waiting_ = 0;
  std::size_t waiting_bytes_ = 0;
  absl::Status refusal_;  // Of an item that is worth sending again. It ends the attempt.
  bool answered_ = false;
  bool ended_ = false;
};

}  // namespace

absl::Status RunIngestJob(const Connection& connection, const IngestJob& job) {
  std::vector<bool> finished(job.count);
  for (Backoff backoff(connection);;) {
    Attempt attempt(connection, job, finished);
    absl::Status status = attempt.Run();
    if (attempt.answered()) backoff = Backoff(connection);
    if (!backoff.ShouldRetry(status)) return status;
  }
}

}  // namespace weft
