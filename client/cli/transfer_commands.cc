#include <fstream>

#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/draft_file.h"
#include "client/cli/files.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/remedies.h"
#include "client/export_file.h"

namespace weft::cli {
namespace {

// Of one length whatever the shape, so that it can be written once the rows are counted.
std::string NpyHeader(std::size_t rows, std::size_t columns) {
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
         fmt::format("{:117}\n",
                     fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}",
                                 rows, columns));
}

class Export : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", &collection_, "The collection");
    flags.Required(
        "-o,--output", &output_,
        "A JSON Lines file of all that it holds; or, if it ends in .npy, its signatures for NumPy");
  }

  absl::Status Run(const Context& context) override {
    DraftFile file(output_);
    WEFT_RETURN_IF_ERROR(file.status());
    WEFT_ASSIGN_OR_RETURN(const std::size_t count, ExtensionOf(output_) == ".npy"
                                                       ? WriteArray(context, file.stream())
                                                       : WriteExport(context.client, collection_,
                                                                     file.stream(), ProgressBar()));
    WEFT_RETURN_IF_ERROR(file.Finish());
    if (context.json) PrintJson({{"output", output_}, {"items", count}});
    Say(fmt::format("wrote {} to {}", Counted(count, "item"), output_));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::size_t> WriteArray(const Context& context, std::ostream& array) const {
    const std::filesystem::path beside =
        std::filesystem::path(output_).replace_extension(".items.jsonl");
    DraftFile items(beside);
    WEFT_RETURN_IF_ERROR(items.status());
    v1::ExportRequest request;
    request.set_collection(collection_);
    request.set_signatures_only(true);
    std::size_t rows = 0, columns = 0;
    array << NpyHeader(rows, columns);
    WEFT_RETURN_IF_ERROR(ForEachExportPage(
        context.client, request, ProgressBar(), [&](const v1::ExportResponse& page) {
          for (const v1::ExportedItem& row : page.items()) {
            array << row.signature();
            items.stream() << Json{{"id", row.item().id()},
                                   {"label", row.item().label()},
                                   {"metadata", Sorted(row.item().metadata())}}
                           << '\n';
            columns = row.signature().size() / sizeof(float);
            ++rows;
          }
          return absl::OkStatus();
        }));
    array.seekp(0) << NpyHeader(rows, columns);
    WEFT_RETURN_IF_ERROR(items.Finish());
    Say(fmt::format("{} names each row", PathText(beside)));
    return rows;
  }

  std::string collection_, output_;
};

class Import : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", &collection_, "The collection; made if it is missing");
    flags.Required("FILE", &path_, "What `weft export` wrote");
    flags.Optional("--replace", &replace_, "Overwrite stored items that differ");
  }

  absl::Status Run(const Context& context) override {
    std::ifstream file(path_, std::ios::binary);
    if (!file) return NotFound("{}: {}", path_, std::generic_category().message(errno));
    std::size_t stored = 0, unchanged = 0;
    Progress progress;
    const absl::Status status = ReadExport(file, [&](v1::ImportRequest& request) -> absl::Status {
      request.mutable_collection()->set_name(collection_);
      request.set_replace(replace_);
      WEFT_ASSIGN_OR_RETURN(const v1::ImportResponse response, context.client.Import(request));
      stored += response.stored();
      unchanged += response.unchanged();
      progress.Show("importing", stored + unchanged, request.collection().item_count());
      return absl::OkStatus();
    });
    progress.Clear();
    if (context.json) PrintJson({{"stored", stored}, {"unchanged", unchanged}});
    Say(fmt::format("{} stored, {} unchanged", stored, unchanged));
    return About(path_, status);
  }

 private:
  std::string collection_, path_;
  bool replace_ = false;
};

void Report(const Context& context, const char* verb, const v1::Collection& collection) {
  if (context.json) PrintJson({{"name", collection.name()}, {"items", collection.item_count()}});
  Say(fmt::format("{} '{}', with {}", verb, collection.name(),
                  Counted(collection.item_count(), "item")));
}

class Rebuild : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "A collection that keeps originals");
    flags.Required("NEW", request_.mutable_new_name(),
                   "The collection to make; running it again resumes");
    recipe_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(recipe_.Fill(*request_.mutable_recipe()));
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.Rebuild(request_, ProgressBar()));
    for (const v1::Error& error : response.errors()) Say(Explained(error));
    Report(context, "built", response.collection());
    return response.failed() == 0 ? absl::OkStatus()
                                  : Aborted("left out {}", Counted(response.failed(), "item"));
  }

 private:
  v1::RebuildRequest request_;
  RecipeFlags recipe_;
};

template <typename Range>
void PrintBackups(const Context& context, const Range& backups) {
  Table table({"ID", "TIME", "MEGABYTES"});
  for (const v1::Backup& backup : backups) {
    if (context.json)
      PrintJson({{"id", backup.id()}, {"time", backup.time()}, {"bytes", backup.bytes()}});
    table.Add({std::to_string(backup.id()), backup.time(),
               fmt::format("{:9.1f}", 1e-6 * static_cast<double>(backup.bytes()))});
  }
  if (!context.json) table.Print();
}

class Backup : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("--keep", &keep_, "Then delete all but this many of the newest; 0 keeps all");
  }

  absl::Status Run(const Context& context) override {
    v1::CreateBackupRequest request;
    request.set_keep(keep_);
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.CreateBackup(request));
    PrintBackups(context, std::array{response.backup()});
    return absl::OkStatus();
  }

 private:
  std::uint32_t keep_ = 0;
};

class Backups : public Command {
 public:
  void Declare(Flags& /*flags*/) override {}

  absl::Status Run(const Context& context) override {
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.ListBackups({}));
    PrintBackups(context, response.backups());
    return absl::OkStatus();
  }
};

class Verify : public Command {
 public:
  void Declare(Flags& flags) override { flags.Optional("ID", &id_, "The backup; all by default"); }

  absl::Status Run(const Context& context) override {
    v1::VerifyBackupsRequest request;
    request.set_id(id_.value_or(0));
    WEFT_ASSIGN_OR_RETURN(const auto response,
                          context.client.VerifyBackups(request, ProgressBar()));
    Table table({"ID", "TIME", "STATE"});
    std::size_t damaged = 0;
    for (const v1::Backup& backup : response.backups()) {
      const std::string damage = Explained(backup.damage());
      damaged += backup.has_damage() ? 1 : 0;
      if (context.json)
        PrintJson({{"id", backup.id()}, {"whole", !backup.has_damage()}, {"error", damage}});
      table.Add(
          {std::to_string(backup.id()), backup.time(), backup.has_damage() ? damage : "whole"});
    }
    if (response.backups().empty()) return NotFound("there is no backup; `weft backup` makes one");
    if (!context.json) table.Print();
    if (damaged == 0) return absl::OkStatus();
    return DataLoss(
        "{} cannot be restored; `weft backup` makes a new one, and mends the files that it shares",
        Counted(damaged, "backup"));
  }

 private:
  std::optional<std::uint32_t> id_;
};

class Restore : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("ID", &id_, "The backup; the newest by default");
    flags.Optional("--collection", request_.mutable_collection(), "Only this one");
    flags.Optional("--as", request_.mutable_new_name(), "Under this name");
  }

  absl::Status Run(const Context& context) override {
    request_.set_id(id_.value_or(0));
    WEFT_ASSIGN_OR_RETURN(const auto response,
                          context.client.RestoreBackup(request_, ProgressBar()));
    for (const v1::Collection& collection : response.collections())
      Report(context, "restored", collection);
    if (response.collections().empty()) Say("the backup holds no collection");
    return absl::OkStatus();
  }

 private:
  v1::RestoreBackupRequest request_;
  std::optional<std::uint32_t> id_;
};

}  // namespace

std::vector<CommandEntry> TransferCommands() {
  return {{"export", "Write a collection to a portable file", std::make_shared<Export>()},
          {"import", "Store an exported collection; running it again resumes",
           std::make_shared<Import>()},
          {"rebuild", "Copy a collection under another signature", std::make_shared<Rebuild>()},
          {"backup", "Back up every collection into the server's backup folder",
           std::make_shared<Backup>()},
          {"backups", "List the backups", std::make_shared<Backups>()},
          {"verify", "Check that the backups can be restored", std::make_shared<Verify>()},
          {"restore", "Bring collections back from a backup", std::make_shared<Restore>()}};
}

}  // namespace weft::cli
