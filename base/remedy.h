// The ways out of errors, as data, so that each interface can word them in its own terms.
//
// A message ends with its remedy in the API's terms. The command and the console know each remedy
// by its name, and put their own words in place of that text: see client/cli/remedies.cc and
// server/console/remedies.js.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/strings/cord.h>

#include "base/status.h"

namespace weft {

struct Remedy {
  std::string_view name;  // It is part of the API, and never changes.
  std::string_view text;
};

namespace remedy {

inline constexpr Remedy kAskForField{"ask_for_field", "ask for a field"};
inline constexpr Remedy kEnableBackups{"enable_backups", "ask its operator to give it one"};
inline constexpr Remedy kExport{"export", "or export the collection"};
inline constexpr Remedy kGivePixelSize{"give_pixel_size", "send its pixel size with it"};
inline constexpr Remedy kGiveToken{"give_token",
                                   "send it as the header `authorization: Bearer TOKEN`"};
inline constexpr Remedy kInspect{"inspect", "inspecting an image makes one"};
inline constexpr Remedy kKeepOriginals{"keep_originals",
                                       "create a collection that keeps originals"};
inline constexpr Remedy kLabelItems{"label_items", "give the items labels"};
inline constexpr Remedy kLearnWeights{"learn_weights", "tuning can learn them"};
inline constexpr Remedy kListBackups{"list_backups", "list the backups to see which exist"};
inline constexpr Remedy kListCollections{"list_collections",
                                         "list the collections to see which exist"};
inline constexpr Remedy kRaiseSpoolLimit{"raise_spool_limit",
                                         "ask its operator to raise that limit"};
inline constexpr Remedy kReplace{"replace", "set `replace` to overwrite it, or use another id"};
inline constexpr Remedy kReplaceOnImport{
    "replace_on_import", "set `replace` to overwrite it, or import under another name"};
inline constexpr Remedy kResample{
    "resample", "create a collection with the parameter pixel_size, to resample them to one size"};
inline constexpr Remedy kRestoreAs{"restore_as", "drop it, or restore it under a new name"};
inline constexpr Remedy kSetOneValue{"set_one_value", "give it one value in the recipe"};
inline constexpr Remedy kSetPage{"set_page", "choose a page with the parameter page"};
inline constexpr Remedy kSetValueRange{"set_value_range",
                                       "set the parameter value_range to one that holds them"};
inline constexpr Remedy kTile{"tile", "ingest it as a scene, in tiles"};
inline constexpr Remedy kUngroup{"ungroup", "group by another key, or by none"};
inline constexpr Remedy kVerifyBackups{"verify_backups",
                                       "verify the backups to see which are whole"};

}  // namespace remedy

// A remedy as a status carries it, which may have come from a server of another version.
struct Advice {
  static std::optional<Advice> Of(const absl::Status& status) {
    const auto payload = status.GetPayload(kPayload);
    return payload ? std::optional(Parse(std::string(*payload))) : std::nullopt;
  }

  // The form is the name, a space and the text. gRPC's trailer `weft-remedy` has it too.
  static Advice Parse(std::string_view form) {
    const std::size_t space = std::min(form.find(' '), form.size());
    return {std::string(form.substr(0, space)),
            std::string(form.substr(std::min(space + 1, form.size())))};
  }
  std::string Form() const { return name + ' ' + text; }

  void AttachTo(absl::Status& status) const {
    // Clang cannot link to Cord's constructor from a string in a library that GCC has built.
    status.SetPayload(kPayload, absl::Cord(absl::string_view(Form())));
  }

  static constexpr const char* kPayload = "weft-remedy";

  std::string name;
  std::string text;  // The part of the message that words it.
};

// Ends the message of `cause` with the remedy, and attaches that as data.
inline absl::Status Advise(const absl::Status& cause, const Remedy& remedy) {
  absl::Status status = Reworded(cause, fmt::format("{}; {}", MessageOf(cause), remedy.text));
  Advice{std::string(remedy.name), std::string(remedy.text)}.AttachTo(status);
  return status;
}

}  // namespace weft
