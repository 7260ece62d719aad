#include <array>
#include <chrono>
#include <cstdio>

#include <absl/container/flat_hash_map.h>
#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"

namespace weft::cli {
namespace {

// Which of two files the user meant cannot be known, so neither is stored.
void RefuseSharedIds(std::vector<FoundFile>& files) {
  absl::flat_hash_map<std::string_view, FoundFile*> first_with;
  for (FoundFile& file : files) {
    const auto [first, fresh] = first_with.try_emplace(file.id, &file);
    if (fresh) continue;
    const absl::Status clash = InvalidArgument(
        "{} and {} have the same id '{}'; ingest their parent folder, or each with its own "
        "--prefix",
        PathText(first->second->path), PathText(file.path), file.id);
    first->second->problem.Update(clash);
    file.problem.Update(clash);
  }
}

// Prints each item's fate, and keeps count.
class IngestReport {
 public:
  explicit IngestReport(bool json) : json_(json) {}

  void Add(const std::string& id, const v1::IngestResponse& response, std::size_t total) {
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
    progress_.Show("ingesting", ++done_, total);
  }

  absl::Status Finish(const absl::Status& job) {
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

 private:
  bool json_;
  Progress progress_;
  std::array<std::size_t, v1::IngestStatus_ARRAYSIZE> counts_{};
  std::size_t done_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

class Ingest : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", &collection_, "The collection; made with the defaults if it is missing");
    flags.Required("PATH", &paths_,
                   "Images, and folders to walk. An id is the path under the folder, and its first "
                   "folder is the label");
    flags.Optional("--prefix", &prefix_, "Put this before every id");
    flags.Optional("--label", &label_, "Give every item this label");
    flags.Optional("--meta", &metadata_, "KEY=VALUE: metadata for every item");
    flags.Optional("--replace", &replace_, "Let other content overwrite a stored id");
  }

  absl::Status Run(const Context& context) override {
    v1::NewItem common;
    common.set_replace(replace_);
    WEFT_RETURN_IF_ERROR(ParsePairs("--meta", metadata_, *common.mutable_metadata()));
    WEFT_ASSIGN_OR_RETURN(std::vector<FoundFile> files, FindImages(paths_));
    for (FoundFile& file : files) file.id.insert(0, prefix_);
    RefuseSharedIds(files);
    WEFT_RETURN_IF_ERROR(CreateIfMissing(context));

    IngestReport report(context.json);
    const auto load = [&](std::size_t index) -> absl::StatusOr<v1::NewItem> {
      v1::NewItem item = common;
      WEFT_ASSIGN_OR_RETURN(*item.mutable_image(), ReadImage(files[index]));
      item.set_id(files[index].id);
      item.set_label(label_.value_or(files[index].label));
      return item;
    };
    const auto done = [&](const v1::IngestResponse& response) {
      report.Add(files[response.index()].id, response, files.size());
    };
    return report.Finish(context.client.Ingest(
        {.collection = collection_, .count = files.size(), .load = load, .done = done}));
  }

 private:
  absl::Status CreateIfMissing(const Context& context) const {
    v1::CreateCollectionRequest request;
    request.set_name(collection_);
    const auto response = context.client.CreateCollection(request);
    if (response.ok()) {
      Say(fmt::format("created collection '{}' with the default signature, {}", collection_,
                      response->collection().recipe().preset()));
    }
    return absl::IsAlreadyExists(response.status()) ? absl::OkStatus() : response.status();
  }

  std::string collection_, prefix_;
  std::optional<std::string> label_;
  std::vector<std::string> paths_, metadata_;
  bool replace_ = false;
};

}  // namespace

std::vector<CommandEntry> IngestCommands() {
  return {{"ingest", "Store images; running it again resumes", std::make_shared<Ingest>()}};
}

}  // namespace weft::cli
