// Ingests a stream of images on every core, and shares each sync among those that are ready.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "server/collection/ingest.h"
#include "server/guard/gate.h"
#include "server/observe/metrics.h"

namespace weft {

// What became of one item.
struct IngestResult {
  std::size_t index = 0;  // It counts the items in the order that they were submitted.
  std::string id;
  absl::StatusOr<IngestOutcome> outcome;
};

// What a pipeline has in common with all others, and with its caller.
struct IngestShare {
  Gate& bytes;  // It bounds the bytes of the images that are queued.
  Metrics& metrics;
  std::function<bool()> cancelled;
};

// Counts the item by its outcome.
void Count(const absl::StatusOr<IngestOutcome>& outcome, Metrics& metrics);

// Each item is looked up in the store, planned on a worker, and then written and acknowledged. Only
// the pipeline's own threads wait for the store or the client, so neither can hold up a worker. One
// thread may submit to it.
class IngestPipeline {
 public:
  // Runs once the items are durable. Returning false abandons the work that has not started.
  using Acknowledge = std::function<bool(std::span<const IngestResult>)>;

  // Which deep images choose the collection's value range, if that is still open.
  enum class RangeFrom : std::uint8_t {
    // For a scene's tiles, each of which carries the evidence of the whole scene.
    kFirstImage,
    // The first ones are held back until there are enough, or the stream ends or pauses.
    kManyImages,
  };

  IngestPipeline(std::shared_ptr<Collection> collection, IngestShare share, RangeFrom range_from,
                 Acknowledge acknowledge);
  // Waits until everything submitted is acknowledged or abandoned.
  ~IngestPipeline();

  // Waits while too many items or bytes are in flight. `planner` holds on to `bytes` of memory.
  // Returns false once the pipeline is abandoned.
  bool Submit(std::string id, std::size_t bytes, Planner planner);

  bool abandoned() const { return abandoned_; }

 private:
  struct Job {
    IngestResult result;
    std::size_t bytes = 0;
    Gate::Permit room;
    Planner planner;
    absl::StatusOr<std::optional<ItemRecord>> stored;
    absl::StatusOr<IngestPlan> plan;
  };
  using Jobs = std::vector<std::shared_ptr<Job>>;

  void LookUpUntilClosed();
  void LookUp(const Jobs& jobs);
  void Plan(const std::shared_ptr<Job>& job);

  // These are the work of `committer_`.
  void CommitUntilClosed();
  bool IsTimeToCalibrate() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Waits for jobs that have been planned. It gives none if it is time to calibrate.
  Jobs TakePlanned();
  void CalibrateAndRelease();
  std::vector<IngestResult> Commit(const Jobs& jobs);

  const std::shared_ptr<Collection> collection_;
  const IngestShare share_;
  const RangeFrom range_from_;
  const Acknowledge acknowledge_;
  std::size_t submitted_ = 0;
  std::atomic<bool> abandoned_ = false;

  Mutex mutex_;
  ConditionVariable submitted_one_, planned_one_, has_room_;
  Jobs to_look_up_ ABSL_GUARDED_BY(mutex_);
  Jobs planned_ ABSL_GUARDED_BY(mutex_);
  Jobs held_ ABSL_GUARDED_BY(mutex_);  // These wait for the value range.
  ConditionVariable::Deadline first_held_ ABSL_GUARDED_BY(mutex_);
  ConditionVariable::Deadline last_held_ ABSL_GUARDED_BY(mutex_);
  bool has_calibrated_ ABSL_GUARDED_BY(mutex_) = false;
  std::size_t in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
  std::size_t bytes_in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;

  std::jthread looker_, committer_;
};

}  // namespace weft
