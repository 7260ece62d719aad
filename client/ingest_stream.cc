#include "client/ingest_stream.h"

#include <algorithm>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"

namespace weft {
namespace {

v1::IngestResponse Failure(std::size_t index, const absl::Status& status) {
  v1::IngestResponse response;
  response.set_index(index);
  response.set_status(v1::INGEST_STATUS_FAILED);
  *response.mutable_error() = ToError(status);
  return response;
}

std::vector<std::size_t> SendingOrder(const IngestJob& job) {
  const std::size_t count = job.count;
  constexpr std::size_t kSpread = 16;
  std::vector<bool> early(count);
  for (std::size_t i = 0; job.spread && count > 0 && i < kSpread; ++i)
    early[i * count / kSpread] = true;
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t index) { return early[index]; });
  return order;
}

// One stream's attempt at the items that are not finished. One thread writes and one reads, so that
// neither can block the other; the calling thread reports and watches for a stall.
class Attempt {
 public:
  Attempt(const Connection& connection, const IngestJob& job, std::vector<bool>& finished)
      : connection_(connection), job_(job), finished_(finished) {}

  bool answered() const {
    const MutexLock lock(mutex_);
    return answered_;
  }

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
    const MutexLock lock(mutex_);
    return status.ok() ? refusal_ : connection_.Explain(status, context_);
  }

 private:
  struct Sent {
    std::size_t index, bytes;
  };

  enum class Next : std::uint8_t { kSend, kSkip, kFinish, kStop };

  // Waits for room in the window, and takes it if the item is to be sent.
  Next Admit(std::size_t index, const absl::Status& loaded, std::size_t bytes) {
    const ClientOptions& options = connection_.options();
    const MutexLock lock(mutex_);
    while (!ended_ && (waiting_ >= options.window_items || waiting_bytes_ >= options.window_bytes))
      room_.Wait(mutex_);
    if (ended_) return Next::kStop;
    if (!refusal_.ok()) return Next::kFinish;
    if (!loaded.ok()) {
      responses_.push_back(Failure(index, loaded));
      news_.NotifyOne();
      return Next::kSkip;
    }
    sent_.push_back({.index = index, .bytes = bytes});
    ++waiting_;
    waiting_bytes_ += bytes;
    return Next::kSend;
  }

  void WriteAll(const std::vector<bool>& skip) {
    v1::IngestRequest request;
    request.set_collection(job_.collection);
    for (const std::size_t index : SendingOrder(job_)) {
      if (skip[index]) continue;
      absl::StatusOr<v1::NewItem> item = job_.load(index);
      const std::size_t bytes = item.ok() ? item->ByteSizeLong() : 0;
      // The server would end the whole stream for this.
      if (bytes > kMaxMessageBytes / 2)
        item = InvalidArgument("{} is over the limit of {} bytes", item->id(), kMaxImageBytes);
      const Next next = Admit(index, item.status(), bytes);
      if (next == Next::kStop) return;
      if (next == Next::kFinish) break;
      if (next == Next::kSkip) continue;
      *request.mutable_item() = *std::move(item);
      if (!stream_->Write(request)) return;
    }
    stream_->WritesDone();
  }

  void ReadAll() {
    for (v1::IngestResponse response; stream_->Read(&response);) {
      const MutexLock lock(mutex_);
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
      room_.NotifyOne();
      news_.NotifyOne();
    }
    const MutexLock lock(mutex_);
    ended_ = true;
    room_.NotifyOne();
    news_.NotifyOne();
  }

  // Returns false if the server stalls.
  bool ReportAll() {
    while (true) {
      std::vector<v1::IngestResponse> responses;
      {
        const MutexLock lock(mutex_);
        const bool was_waiting = waiting_ > 0;
        const auto deadline =
            std::chrono::steady_clock::now() + connection_.Timeout(Connection::Length::kShort);
        while (!ended_ && responses_.empty() && news_.WaitUntil(mutex_, deadline)) {
        }
        if (responses_.empty() && (ended_ || was_waiting)) return ended_;
        responses.swap(responses_);
      }
      for (const v1::IngestResponse& response : responses) {
        finished_[response.index()] = true;
        job_.done(response);
      }
    }
  }

  const Connection& connection_;
  const IngestJob& job_;
  std::vector<bool>& finished_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::IngestRequest, v1::IngestResponse>> stream_;

  mutable Mutex mutex_;
  ConditionVariable room_, news_;
  std::vector<Sent> sent_ ABSL_GUARDED_BY(mutex_);
  std::vector<v1::IngestResponse> responses_ ABSL_GUARDED_BY(mutex_);
  std::size_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  std::size_t waiting_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // The failure of an item that is worth sending again. It ends the attempt.
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);
  bool answered_ ABSL_GUARDED_BY(mutex_) = false;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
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
