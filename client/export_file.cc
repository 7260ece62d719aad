#include "client/export_file.h"

#include <optional>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <google/protobuf/util/message_differencer.h>
#include "proto/json.h"

namespace weft {
namespace {

namespace util = google::protobuf::util;

constexpr int kFormat = 2, kItemsARequest = 500;
constexpr std::size_t kBytesARequest = 4 << 20;

absl::Status WriteLine(const v1::ExportLine& line, std::ostream& out) {
  return (out << ToJsonLine(line, false))
             ? absl::OkStatus()
             : DataLoss("cannot write the export; the disk may be full");
}

class ExportReader {
 public:
  explicit ExportReader(const std::function<absl::Status(v1::ImportRequest&)>& send)
      : send_(send) {}

  absl::Status Add(absl::string_view text) {
    v1::ExportLine line;
    // Until its start, a newer file must get far enough to be told by its format.
    WEFT_RETURN_IF_ERROR(About("it is not a whole line of a Weft export",
                               FromJson({text.data(), text.size()}, line, !collection_)));
    if (ended_ || line.has_start() == collection_.has_value())
      return InvalidArgument("an export has one start, then its scenes and items, then one end");
    if (line.has_start()) return Start(line.start());
    if (line.has_end()) return End(line.end());
    if (line.has_scene()) {
      *request_.add_scenes() = std::move(*line.mutable_scene());
      ++scenes_;
    } else if (line.has_item()) {
      *request_.add_items() = std::move(*line.mutable_item());
      ++items_;
    }
    bytes_ += text.size();
    return request_.items_size() < kItemsARequest && bytes_ < kBytesARequest ? absl::OkStatus()
                                                                             : Send();
  }

  bool ended() const { return ended_; }

 private:
  absl::Status Start(const v1::ExportLine::Start& start) {
    if (start.format() == 0 || start.format() > kFormat)
      return FailedPrecondition("the export has format {}, and this Weft reads formats 1 to {}",
                                start.format(), kFormat);
    collection_ = start.collection();
    return absl::OkStatus();
  }

  absl::Status End(const v1::ExportLine::End& end) {
    ended_ = true;
    if (end.scenes() == scenes_ && end.items() == items_) return Send();
    return DataLoss("the export was written with {} scenes and {} items, and now has {} and {}",
                    end.scenes(), end.items(), scenes_, items_);
  }

  absl::Status Send() {
    v1::ImportRequest request = std::exchange(request_, {});
    *request.mutable_collection() = *collection_;
    bytes_ = 0;
    return send_(request);
  }

  const std::function<absl::Status(v1::ImportRequest&)>& send_;
  std::optional<v1::Collection> collection_;
  v1::ImportRequest request_;
  std::size_t bytes_ = 0, scenes_ = 0, items_ = 0;
  bool ended_ = false;
};

}  // namespace

absl::Status ForEachExportPage(const Client& client, v1::ExportRequest request,
                               const OnProgress& on_progress,
                               const std::function<absl::Status(v1::ExportResponse&)>& visit) {
  v1::Progress progress;
  progress.set_stage("exporting");
  v1::Recipe recipe;
  do {
    WEFT_ASSIGN_OR_RETURN(v1::ExportResponse page, client.Export(request));
    if (request.page_token().empty()) {
      recipe = page.collection().recipe();
      progress.set_total(page.collection().item_count());
    } else if (!util::MessageDifferencer::Equals(recipe, page.collection().recipe())) {
      return Aborted("the signature of collection '{}' changed during the export; run it again",
                     request.collection());
    }
    request.set_page_token(page.next_page_token());
    progress.set_done(progress.done() + page.items_size());
    WEFT_RETURN_IF_ERROR(visit(page));
    if (on_progress && !on_progress(progress)) return Cancelled("the export was cancelled");
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

absl::StatusOr<std::size_t> WriteExport(const Client& client, const std::string& collection,
                                        std::ostream& out, const OnProgress& on_progress) {
  v1::ExportRequest request;
  request.set_collection(collection);
  v1::ExportLine line, last;
  v1::ExportLine::End& end = *last.mutable_end();
  bool started = false;
  WEFT_RETURN_IF_ERROR(
      ForEachExportPage(client, request, on_progress, [&](v1::ExportResponse& page) {
        absl::Status status;
        if (!std::exchange(started, true)) {
          line.mutable_start()->set_format(kFormat);
          *line.mutable_start()->mutable_collection() = page.collection();
          status.Update(WriteLine(line, out));
        }
        for (v1::ExportedScene& scene : *page.mutable_scenes()) {
          *line.mutable_scene() = std::move(scene);
          status.Update(WriteLine(line, out));
        }
        for (v1::ExportedItem& item : *page.mutable_items()) {
          *line.mutable_item() = std::move(item);
          status.Update(WriteLine(line, out));
        }
        end.set_scenes(end.scenes() + page.scenes_size());
        end.set_items(end.items() + page.items_size());
        return status;
      }));
  WEFT_RETURN_IF_ERROR(WriteLine(last, out));
  return end.items();
}

absl::Status ReadExport(std::istream& in,
                        const std::function<absl::Status(v1::ImportRequest&)>& send) {
  absl::Status sent;
  const std::function<absl::Status(v1::ImportRequest&)> noting = [&](v1::ImportRequest& request) {
    return sent = send(request);
  };
  ExportReader reader(noting);
  std::size_t number = 0;
  for (std::string line; std::getline(in, line);) {
    ++number;
    const absl::string_view text =
        absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xEF\xBB\xBF"));
    const absl::Status status = text.empty() ? absl::OkStatus() : reader.Add(text);
    // The server's refusal is about some item of a request, and not about the last line of it.
    if (!status.ok()) return sent.ok() ? About(fmt::format("line {}", number), status) : sent;
  }
  return reader.ended() ? absl::OkStatus()
                        : DataLoss("the export is cut short, after line {}", number);
}

}  // namespace weft
