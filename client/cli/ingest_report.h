// Prints each item's fate as an ingest goes, and keeps count.
#pragma once

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "client/cli/progress.h"

namespace weft::cli {

class IngestReport {
 public:
  explicit IngestReport(bool json) : json_(json) {}

  void Add(const std::string& id, const v1::IngestResponse& response);
  void AddFailure(const std::string& id, const absl::Status& status);
  // Says what a scene's ingest left out, and what it left over.
  void AddScene(const std::string& id, const v1::IngestSceneResponse& summary);
  Progress& progress() { return progress_; }

  // Prints the totals. Fails if the job or any item did.
  absl::Status Finish(const absl::Status& job);

 private:
  void SayWhatWasKept() const;

  bool json_;
  std::size_t corrections_kept_ = 0;
  std::vector<std::string> conflicts_;  // A line for each.
  Progress progress_;
  std::array<std::size_t, v1::IngestStatus_ARRAYSIZE> counts_{};
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace weft::cli
