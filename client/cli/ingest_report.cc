#include "client/cli/ingest_report.h"

#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/cli/output.h"
#include "client/cli/remedies.h"

namespace weft::cli {
namespace {

constexpr int kMostLeftoversNamed = 20;  // Another tiling leaves thousands.

}  // namespace

void IngestReport::Add(const std::string& id, const v1::IngestResponse& response) {
  constexpr std::array kNames{"", "stored", "updated", "unchanged", "failed"};
  ++counts_.at(response.status());
  if (json_ || response.has_error()) progress_.Clear();
  Json conflicts = Json::array();
  for (const v1::KeptField& field : response.kept()) {
    corrections_kept_ += field.conflict() ? 0 : 1;
    if (!field.conflict()) continue;
    conflicts.push_back({{"key", field.key()},
                         {"stored", field.has_stored() ? Json(field.stored()) : Json()},
                         {"sent", field.sent()}});
    conflicts_.push_back(fmt::format("  {}: {} stays {}, and '{}' was not applied", id, field.key(),
                                     field.has_stored() ? "'" + field.stored() + "'" : "unset",
                                     field.sent()));
  }
  if (json_) {
    Json line{{"id", id},
              {"status", kNames.at(response.status())},
              {"error", Explained(response.error())}};
    if (!conflicts.empty()) line["conflicts"] = conflicts;
    PrintJson(line);
    std::fflush(stdout);  // A script may act on each acknowledgement as it comes.
  } else if (response.has_error()) {
    Say(Explained(response.error()));
  }
}

void IngestReport::AddFailure(const std::string& id, const absl::Status& status) {
  v1::IngestResponse response;
  response.set_status(v1::INGEST_STATUS_FAILED);
  *response.mutable_error() = ToError(status);
  Add(id, response);
}

void IngestReport::AddScene(const std::string& id, const v1::IngestSceneResponse& summary) {
  progress_.Clear();
  if (summary.empty_tiles() > 0) {
    Say(fmt::format("{}: left out {} with too few valid pixels", id,
                    Counted(summary.empty_tiles(), "tile")));
  }
  if (summary.leftover_items() == 0) return;
  const int named = std::min(summary.leftover_ids_size(), kMostLeftoversNamed);
  const auto first = summary.leftover_ids().begin();
  const std::string which = fmt::format(
      "{} that this ingest does not make: {}{}", Counted(summary.leftover_items(), "stored item"),
      fmt::join(first, first + named, ", "),
      std::cmp_less(named, summary.leftover_items()) ? ", ..." : "");
  Say(summary.leftovers_removed()
          ? fmt::format("{}: removed {}", id, which)
          : fmt::format("{}: kept {}; add --replace to remove such items", id, which));
}

// A conflict is named by only one ingest, since that one records what it sent. So all are named.
void IngestReport::SayWhatWasKept() const {
  if (corrections_kept_ > 0) Say(fmt::format("kept {}", Counted(corrections_kept_, "correction")));
  if (conflicts_.empty()) return;
  Say(fmt::format("{}, where the stored value may be a correction, and so wins:",
                  Counted(conflicts_.size(), "conflict")));
  for (const std::string& line : conflicts_) Say(line);
  Say("`weft update` changes one item, and `weft ingest --overwrite` makes all exactly what is "
      "sent");
}

absl::Status IngestReport::Finish(const absl::Status& job) {
  progress_.Clear();
  const std::size_t failed = counts_[v1::INGEST_STATUS_FAILED];
  Say(fmt::format(
      "{} stored, {} updated, {} unchanged, {} failed in {:.1f} s",
      counts_[v1::INGEST_STATUS_STORED], counts_[v1::INGEST_STATUS_UPDATED],
      counts_[v1::INGEST_STATUS_UNCHANGED], failed,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()));
  SayWhatWasKept();
  if (!job.ok())
    return Reworded(job, fmt::format("{}; run the same command again to resume", MessageOf(job)));
  return failed == 0 ? absl::OkStatus() : Aborted("{} failed", Counted(failed, "item"));
}

}  // namespace weft::cli
