#include "client/cli/ingest_report.h"

#include <cstdio>

#include <nlohmann/json.hpp>

#include "client/cli/output.h"

namespace weft::cli {

void IngestReport::Add(const std::string& id, const v1::IngestResponse& response) {
  constexpr std::array kNames{"", "stored", "updated", "unchanged", "failed"};
  ++counts_.at(response.status());
  if (json_ || response.has_error()) progress_.Clear();
  if (json_) {
    PrintJson({{"id", id},
               {"status", kNames.at(response.status())},
               {"error", response.error().message()}});
    std::fflush(stdout);  // A script may act on each acknowledgement as it comes.
  } else if (response.has_error()) {
    Say(response.error().message());
  }
}

void IngestReport::AddFailure(const std::string& id, const absl::Status& status) {
  v1::IngestResponse response;
  response.set_status(v1::INGEST_STATUS_FAILED);
  *response.mutable_error() = ToError(status);
  Add(id, response);
}

absl::Status IngestReport::Finish(const absl::Status& job) {
  progress_.Clear();
  const std::size_t failed = counts_[v1::INGEST_STATUS_FAILED];
  Say(fmt::format(
      "{} stored, {} updated, {} unchanged, {} failed in {:.1f} s",
      counts_[v1::INGEST_STATUS_STORED], counts_[v1::INGEST_STATUS_UPDATED],
      counts_[v1::INGEST_STATUS_UNCHANGED], failed,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()));
  if (!job.ok())
    return {job.code(), fmt::format("{}; run the same command again to resume", MessageOf(job))};
  return failed == 0 ? absl::OkStatus() : Aborted("{} failed", Counted(failed, "item"));
}

}  // namespace weft::cli
