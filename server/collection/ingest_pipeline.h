// Ingests a stream of images on every core, and shares each sync among those that are ready.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "server/collection/ingest.h"
#include "server/guard/gate.h"
#include "server/observe/metrics.h"

namespace weft {

struct IngestReceipt {
  std::size_t index = 0;  // In order of submission.
  std::string id;
  absl::StatusOr<IngestOutcome> outcome;
};

// What a pipeline has in common with all others, and with its caller.
struct IngestShare {
  Gate& bytes;  // Of the images that are queued.
  Metrics& metrics;
  std::function<bool()> cancelled;
};

// Counts the item by its outcome.
void Count(const absl::StatusOr<IngestOutcome>& outcome, Metrics& metrics);

// For one submitting thread.
class IngestPipeline {
 public:
  // Runs on the pipeline's own thread once the items are durable, so it may block without holding
  // a worker. Returning false abandons the work that has not started.
  using Acknowledge = std::function<bool(std::span<const IngestReceipt>)>;

  IngestPipeline(std::shared_ptr<ItemStore> items, IngestShare share, Acknowledge acknowledge);
  // Waits until everything submitted is acknowledged or abandoned.
  ~IngestPipeline();

  // Waits while too many items or bytes are in flight. `plan` runs on a worker, and holds on
  // to `bytes` of memory.
  // Returns false once the pipeline is abandoned.
  bool Submit(std::string id, std::size_t bytes, Planner plan);

  bool abandoned() const { return abandoned_; }

 private:
  struct Job {
    IngestReceipt receipt;
    std::size_t bytes = 0;
    Gate::Permit room;
    Planner planner;
    absl::StatusOr<IngestPlan> plan;
  };

  void CommitUntilClosed();
  std::vector<IngestReceipt> Commit(std::span<const std::shared_ptr<Job>> jobs);

  std::shared_ptr<ItemStore> items_;
  IngestShare share_;
  Acknowledge acknowledge_;
  std::size_t submitted_ = 0;
  std::atomic<bool> abandoned_ = false;

  std::mutex mutex_;
  std::condition_variable planned_, room_;
  std::vector<std::shared_ptr<Job>> ready_;
  std::size_t in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
  bool closed_ = false;
  std::thread committer_;
};

}  // namespace weft
