#include "server/collection/ingest_pipeline.h"

#include <array>
#include <chrono>
#include <utility>

#include "server/compute.h"

namespace weft {
namespace {

constexpr std::size_t kMaxInFlight = 256;
constexpr std::size_t kMaxBytesInFlight = std::size_t{128} << 20;
// A sync costs as much processor time as a small image, so a busy stream gathers a few for each.
constexpr std::size_t kFullBatch = 64;
constexpr std::chrono::milliseconds kMaxGathering{20};

}  // namespace

void Count(const absl::StatusOr<IngestOutcome>& outcome, Metrics& metrics) {
  metrics.CountIngested(outcome.ok() ? std::array{"stored", "updated", "unchanged"}.at(
                                           static_cast<int>(outcome->status))
                                     : "failed");
}

IngestPipeline::IngestPipeline(std::shared_ptr<ItemStore> items, IngestShare share,
                               Acknowledge acknowledge)
    : items_(std::move(items)),
      share_(std::move(share)),
      acknowledge_(std::move(acknowledge)),
      committer_([this] { CommitUntilClosed(); }) {}

IngestPipeline::~IngestPipeline() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  planned_.notify_one();
  committer_.join();
}

bool IngestPipeline::Submit(std::string id, std::size_t bytes, Planner plan) {
  {
    std::unique_lock lock(mutex_);
    room_.wait(lock,
               [&] { return in_flight_ < kMaxInFlight && bytes_in_flight_ < kMaxBytesInFlight; });
  }
  absl::StatusOr<Gate::Permit> room = share_.bytes.Enter(bytes, share_.cancelled);
  if (!room.ok() || share_.cancelled()) abandoned_ = true;
  if (abandoned_) return false;
  {
    const std::scoped_lock lock(mutex_);
    ++in_flight_;
    bytes_in_flight_ += bytes;
  }
  auto job = std::make_shared<Job>();
  job->room = *std::move(room);
  job->receipt.index = submitted_++;
  job->receipt.id = std::move(id);
  job->bytes = bytes;
  job->planner = std::move(plan);
  RunInBackground([this, job] {
    job->plan = abandoned_ ? Cancelled("the stream has ended") : Guarded(std::ref(job->planner));
    const std::scoped_lock lock(mutex_);
    ready_.push_back(job);
    if (ready_.size() == 1 || ready_.size() >= std::min(kFullBatch, in_flight_))
      planned_.notify_one();
  });
  return true;
}

void IngestPipeline::CommitUntilClosed() {
  std::unique_lock lock(mutex_);
  while (true) {
    planned_.wait(lock, [&] { return !ready_.empty() || (closed_ && in_flight_ == 0); });
    if (ready_.empty()) return;
    planned_.wait_for(lock, kMaxGathering,
                      [&] { return ready_.size() >= std::min(kFullBatch, in_flight_); });
    const std::vector<std::shared_ptr<Job>> jobs = std::exchange(ready_, {});
    lock.unlock();
    const std::vector<IngestReceipt> receipts = Commit(jobs);
    if (!abandoned_ && !acknowledge_(receipts)) abandoned_ = true;
    lock.lock();
    in_flight_ -= jobs.size();
    for (const auto& job : jobs) bytes_in_flight_ -= job->bytes;
    room_.notify_one();
  }
}

std::vector<IngestReceipt> IngestPipeline::Commit(std::span<const std::shared_ptr<Job>> jobs) {
  std::vector<ItemWrite> writes;
  for (const auto& job : jobs) {
    if (job->plan.ok() && job->plan->write) writes.push_back(std::move(*job->plan->write));
  }
  const auto statuses = Guarded(
      [&] { return absl::StatusOr<std::vector<absl::Status>>(items_->Write(std::move(writes))); });
  std::vector<IngestReceipt> receipts;
  std::size_t next = 0;
  for (const auto& job : jobs) {
    absl::Status status = job->plan.status();
    if (status.ok() && job->plan->write)
      status = statuses.ok() ? (*statuses)[next++] : statuses.status();
    if (status.ok()) {
      job->receipt.outcome = job->plan->outcome;
    } else if (absl::IsAborted(status)) {
      job->receipt.outcome = Guarded([&] { return Ingest(*items_, job->planner); });
    } else {
      job->receipt.outcome = status;
    }
    Count(job->receipt.outcome, share_.metrics);
    receipts.push_back(std::move(job->receipt));
    // Now, since the client may be slow to take its answers, and the worker to let go of the job.
    job->planner = nullptr;
    job->room = nullptr;
  }
  return receipts;
}

}  // namespace weft
