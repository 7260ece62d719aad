#include <nlohmann/json.hpp>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "client/cli/many_calls.h"
#include "client/cli/output.h"
#include "client/cli/remedies.h"

namespace weft::cli {
namespace {

class ItemPrinter {
 public:
  explicit ItemPrinter(const Context& context) : json_(context.json) {}

  void Add(const v1::Item& item) {
    if (json_) {
      Json line{{"id", item.id()},
                {"label", item.label()},
                {"metadata", Sorted(item.metadata())},
                {"width", item.width()},
                {"height", item.height()}};
      if (item.has_placement()) AddPlacement(item.placement(), line);
      PrintJson(line);
    } else {
      table_.Add({item.id(), item.label(), fmt::format("{}x{}", item.width(), item.height()),
                  Pairs(item.metadata())});
    }
  }

  void Finish() const {
    if (!json_) table_.Print();
  }

 private:
  bool json_;
  Table table_{{"ID", "LABEL", "SIZE", "METADATA"}};
};

void PrintItem(const Context& context, const v1::Item& item) {
  ItemPrinter printer(context);
  printer.Add(item);
  printer.Finish();
}

// The same collection and id, asked of a scene.
template <typename Request, typename ItemRequest>
Request SceneRequest(const ItemRequest& item) {
  Request request;
  request.set_collection(item.collection());
  request.set_id(item.id());
  return request;
}

class List : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    filter_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    WEFT_RETURN_IF_ERROR(filter_.Fill(*request_.mutable_filter()));
    ItemPrinter printer(context);
    bool any = false;
    WEFT_RETURN_IF_ERROR(context.client.ForEachItem(request_, [&](const v1::Item& item) {
      printer.Add(item);
      any = true;
    }));
    printer.Finish();
    if (!any) filter_.ExplainNoMatch();
    return absl::OkStatus();
  }

 private:
  v1::ListItemsRequest request_;
  FilterFlags filter_;
};

class Get : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    flags.Required("ID", request_.mutable_id(), "The item, or a scene");
    flags.Optional("--thumbnail", &thumbnail_,
                   "Write its thumbnail or overview, a JPEG, to this file");
    flags.Optional("--original", &original_, "Write its original to this file");
  }

  absl::Status Run(const Context& context) override {
    request_.set_with_thumbnail(!thumbnail_.empty());
    request_.set_with_original(!original_.empty());
    WEFT_ASSIGN_OR_RETURN(const auto response, ItemOrScene(context));
    if (!thumbnail_.empty()) WEFT_RETURN_IF_ERROR(WriteFile(thumbnail_, response.thumbnail()));
    if (!original_.empty()) WEFT_RETURN_IF_ERROR(WriteFile(original_, response.original()));
    PrintItem(context, response.item());
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::GetItemResponse> ItemOrScene(const Context& context) const {
    absl::StatusOr<v1::GetItemResponse> item = context.client.GetItem(request_);
    if (!absl::IsNotFound(item.status()) || request_.with_original()) return item;
    const auto scene = context.client.GetScene(SceneRequest<v1::GetSceneRequest>(request_));
    if (!scene.ok()) return item;
    v1::GetItemResponse response;
    response.mutable_item()->set_id(request_.id());
    response.mutable_item()->set_width(scene->width());
    response.mutable_item()->set_height(scene->height());
    response.set_thumbnail(scene->overview());
    return response;
  }

  v1::GetItemRequest request_;
  std::string thumbnail_, original_;
};

class Update : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    flags.Optional("ID", &ids_, "The items");
    filter_.Declare(flags);
    flags.Optional("--label", &label_, "The new label; \"\" removes it");
    flags.Optional("--meta", &set_, "KEY=VALUE: sets a metadata value");
    flags.Optional("--unset", &unset_, "KEY: removes a metadata value");
  }

  absl::Status Run(const Context& context) override {
    if (!label_ && set_.empty() && unset_.empty())
      return WrongUsage("update needs --label, --meta or --unset");
    if (label_) request_.set_label(*label_);
    WEFT_RETURN_IF_ERROR(ParsePairs("--meta", set_, *request_.mutable_set_metadata()));
    request_.mutable_remove_metadata()->Add(unset_.begin(), unset_.end());
    WEFT_RETURN_IF_ERROR(FindIds(context));
    ItemPrinter printer(context);
    absl::Status status =
        UpdateEach(context, request_, ids_, [&](const v1::Item& item) { printer.Add(item); });
    printer.Finish();
    return status;
  }

 private:
  absl::Status FindIds(const Context& context) {
    v1::ListItemsRequest list;
    list.set_collection(request_.collection());
    WEFT_RETURN_IF_ERROR(filter_.Fill(*list.mutable_filter()));
    if (ids_.empty() == (list.filter().ByteSizeLong() == 0))
      return WrongUsage("give either ids or a filter");
    if (!ids_.empty()) return absl::OkStatus();
    WEFT_RETURN_IF_ERROR(
        context.client.ForEachItem(list, [&](const v1::Item& item) { ids_.push_back(item.id()); }));
    return ids_.empty() ? NotFound("no item matches, so none was changed") : absl::OkStatus();
  }

  std::vector<std::string> ids_;
  FilterFlags filter_;
  v1::UpdateItemRequest request_;
  std::optional<std::string> label_;
  std::vector<std::string> set_, unset_;
};

class Delete : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", request_.mutable_collection(), "The collection");
    flags.Required("ID", &ids_, "Items, or scenes with all their tiles");
  }

  absl::Status Run(const Context& context) override {
    absl::Status first_failure;
    for (const std::string& id : ids_) {
      request_.set_id(id);
      absl::Status status = context.client.DeleteItem(request_).status();
      std::string tiles;
      if (absl::IsNotFound(status)) {
        const auto scene =
            context.client.DeleteScene(SceneRequest<v1::DeleteSceneRequest>(request_));
        if (!absl::IsNotFound(scene.status())) status = scene.status();
        if (scene.ok()) tiles = " and its " + Counted(scene->deleted_items(), "item");
      }
      if (context.json)
        PrintJson({{"id", id},
                   {"status", status.ok() ? "deleted" : "failed"},
                   {"error", Explained(status)}});
      if (status.ok()) Say(fmt::format("deleted '{}'{}", id, tiles));
      if (!status.ok() && !first_failure.ok()) Say(Explained(status));
      first_failure.Update(status);
    }
    return first_failure;
  }

 private:
  v1::DeleteItemRequest request_;
  std::vector<std::string> ids_;
};

}  // namespace

std::vector<CommandEntry> ItemCommands() {
  return {{"list", "List a collection's items", std::make_shared<List>()},
          {"get", "Show one item, and save its pictures", std::make_shared<Get>()},
          {"update", "Change items' labels or metadata", std::make_shared<Update>()},
          {"delete", "Remove items", std::make_shared<Delete>()}};
}

}  // namespace weft::cli
