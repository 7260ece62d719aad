#include "server/collection/ingest_pipeline.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "server/compute.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

// These match the window of Weft's own client.
constexpr std::size_t kMaxInFlight = 256;
constexpr std::size_t kMaxBytesInFlight = std::size_t{128} << 20;
// A sync costs as much processor time as a small image, so a busy stream gathers a few for each.
constexpr std::size_t kFullBatch = 64;
constexpr std::chrono::milliseconds kMaxGathering{20};
// The value range is chosen from the first images that fill the window, or half of its bytes. A
// client that waits for answers before it has sent that much gets them after this pause.
constexpr std::size_t kBytesToCalibrate = kMaxBytesInFlight / 2;
constexpr std::chrono::seconds kLongestPause{2};
// Where signatures are slow, filling the window could outlast a client's patience. So after this
// long, that many images are enough.
constexpr std::chrono::seconds kLongestHold{10};
constexpr std::size_t kFewestToCalibrate = 32;

}  // namespace

void Count(const absl::StatusOr<IngestOutcome>& outcome, Metrics& metrics) {
  constexpr std::array kNames{"stored", "updated", "unchanged"};
  metrics.CountIngested(outcome.ok() ? kNames.at(static_cast<int>(outcome->status)) : "failed");
}

IngestPipeline::IngestPipeline(std::shared_ptr<Collection> collection, IngestShare share,
                               RangeFrom range_from, Acknowledge acknowledge)
    : collection_(std::move(collection)),
      share_(std::move(share)),
      range_from_(range_from),
      acknowledge_(std::move(acknowledge)),
      committer_([this] { CommitUntilClosed(); }) {
  if (collection_->is_remote()) looker_ = std::jthread([this] { LookUpUntilClosed(); });
}

IngestPipeline::~IngestPipeline() {
  const MutexLock lock(mutex_);
  closed_ = true;
  submitted_one_.NotifyOne();
  planned_one_.NotifyOne();
}

bool IngestPipeline::Submit(std::string id, std::size_t bytes, Planner planner) {
  {
    const MutexLock lock(mutex_);
    while (in_flight_ >= kMaxInFlight || bytes_in_flight_ >= kMaxBytesInFlight)
      has_room_.Wait(mutex_);
  }
  absl::StatusOr<Gate::Permit> room = share_.bytes.Enter(bytes, share_.cancelled);
  if (!room.ok() || share_.cancelled()) abandoned_ = true;
  if (abandoned_) return false;
  const auto job = std::make_shared<Job>();
  job->result.index = submitted_++;
  job->result.id = std::move(id);
  job->bytes = bytes;
  job->room = *std::move(room);
  job->planner = std::move(planner);
  {
    const MutexLock lock(mutex_);
    ++in_flight_;
    bytes_in_flight_ += bytes;
    if (collection_->is_remote()) {
      to_look_up_.push_back(job);
      submitted_one_.NotifyOne();
      return true;
    }
  }
  // A local store answers in less time than it takes to wake another thread.
  LookUp({job});
  return true;
}

// One query serves all the items that came in during the last.
void IngestPipeline::LookUpUntilClosed() {
  while (true) {
    Jobs jobs;
    {
      const MutexLock lock(mutex_);
      while (to_look_up_.empty() && !closed_) submitted_one_.Wait(mutex_);
      if (to_look_up_.empty()) return;
      jobs.swap(to_look_up_);
    }
    LookUp(jobs);
  }
}

void IngestPipeline::LookUp(const Jobs& jobs) {
  auto found = Guarded([&] {
    std::vector<std::string> ids(jobs.size());
    std::ranges::transform(jobs, ids.begin(), [](const auto& job) { return job->result.id; });
    return collection_->records().GetMany(ids);
  });
  // One damaged record must fail only its own item.
  if (absl::IsDataLoss(found.status()) && jobs.size() > 1) {
    for (const auto& job : jobs) LookUp({job});
    return;
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (found.ok()) jobs[i]->stored = std::move((*found)[i]);
    if (!found.ok()) jobs[i]->stored = found.status();
    Plan(jobs[i]);
  }
}

void IngestPipeline::Plan(const std::shared_ptr<Job>& job) {
  RunInBackground([this, job] {
    job->plan = Guarded([&]() -> absl::StatusOr<IngestPlan> {
      if (abandoned_) return Cancelled("the stream has ended");
      return job->stored.ok() ? job->planner(*job->stored) : job->stored.status();
    });
    const MutexLock lock(mutex_);
    const bool awaits_range = job->plan.ok() && !job->plan->awaits_range.empty();
    if (awaits_range) last_held_ = Clock::now();
    if (awaits_range && held_.empty()) first_held_ = last_held_;
    (awaits_range ? held_ : planned_).push_back(job);
    if (awaits_range || planned_.size() == 1 ||
        planned_.size() >= std::min(kFullBatch, in_flight_ - held_.size()))
      planned_one_.NotifyOne();
  });
}

bool IngestPipeline::IsTimeToCalibrate() const {
  if (held_.empty()) return false;
  if (range_from_ == RangeFrom::kFirstImage || has_calibrated_) return true;
  if (held_.size() >= kFewestToCalibrate && last_held_ - first_held_ >= kLongestHold) return true;
  // Waiting for every item in flight makes the choice independent of which is read first.
  return held_.size() == in_flight_ &&
         (closed_ || in_flight_ >= kMaxInFlight || bytes_in_flight_ >= kBytesToCalibrate ||
          Clock::now() >= last_held_ + kLongestPause);
}

IngestPipeline::Jobs IngestPipeline::TakePlanned() {
  const MutexLock lock(mutex_);
  while (true) {
    if (IsTimeToCalibrate()) return {};
    if (!planned_.empty() || (closed_ && in_flight_ == 0)) break;
    if (!held_.empty() && held_.size() == in_flight_) {
      planned_one_.WaitUntil(mutex_, last_held_ + kLongestPause);
    } else {
      planned_one_.Wait(mutex_);
    }
  }
  const Clock::time_point deadline = Clock::now() + kMaxGathering;
  while (planned_.size() < std::min(kFullBatch, in_flight_ - held_.size()) &&
         planned_one_.WaitUntil(mutex_, deadline)) {
  }
  return std::exchange(planned_, {});
}

void IngestPipeline::CalibrateAndRelease() {
  Jobs held;
  {
    const MutexLock lock(mutex_);
    held.swap(held_);
    has_calibrated_ = true;
  }
  std::ranges::sort(held, {}, [](const auto& job) { return job->result.index; });
  RangeEvidence evidence;
  for (std::size_t bytes = 0; const auto& job : held) {
    evidence.Add(job->plan->awaits_range);
    bytes += job->bytes;
    if (range_from_ == RangeFrom::kFirstImage || bytes >= kBytesToCalibrate) break;
  }
  // A stream that was cut short must not choose from the few images that it got to send.
  if (share_.cancelled()) abandoned_ = true;
  const absl::Status calibrated =
      abandoned_ ? absl::OkStatus()
                 : Guarded([&] { return collection_->Calibrate(Calibration::For(evidence)); });
  for (const auto& job : held) {
    if (!calibrated.ok()) job->stored = calibrated;
    Plan(job);
  }
}

void IngestPipeline::CommitUntilClosed() {
  while (true) {
    const Jobs jobs = TakePlanned();
    if (jobs.empty()) {
      if (const MutexLock lock(mutex_); held_.empty()) return;
      CalibrateAndRelease();
      continue;
    }
    const std::vector<IngestResult> results = Commit(jobs);
    if (!abandoned_ && !acknowledge_(results)) abandoned_ = true;
    const MutexLock lock(mutex_);
    in_flight_ -= jobs.size();
    for (const auto& job : jobs) bytes_in_flight_ -= job->bytes;
    has_room_.NotifyOne();
  }
}

std::vector<IngestResult> IngestPipeline::Commit(const Jobs& jobs) {
  std::vector<ItemWrite> writes;
  for (const auto& job : jobs) {
    if (!job->plan.ok() || !job->plan->write) continue;
    const absl::Status fits = Guarded([&] { return AdmitPixelSize(*collection_, *job->plan); });
    if (fits.ok()) writes.push_back(std::move(*job->plan->write));
    if (!fits.ok()) job->plan = fits;
  }
  const auto statuses = Guarded([&] {
    return absl::StatusOr<std::vector<absl::Status>>(collection_->Write(std::move(writes)));
  });
  std::vector<IngestResult> results;
  std::size_t next = 0;
  for (const auto& job : jobs) {
    absl::Status status = job->plan.status();
    if (status.ok() && job->plan->write)
      status = statuses.ok() ? (*statuses)[next++] : statuses.status();
    if (status.ok()) {
      job->result.outcome = std::move(job->plan->outcome);
    } else if (absl::IsAborted(status)) {
      job->result.outcome =
          Guarded([&] { return Ingest(*collection_, job->result.id, job->planner); });
    } else {
      job->result.outcome = status;
    }
    Count(job->result.outcome, share_.metrics);
    results.push_back(std::move(job->result));
    // This is done at once, since the client may be slow to take its answers.
    job->planner = nullptr;
    job->room = nullptr;
  }
  return results;
}

}  // namespace weft
