// The record of what ingests sent for an item, by which a correction is told from a stale value.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace weft {

// A field is the label, under kLabelKey, or a metadata key. Most fields are stored as they were
// sent, so only the others are listed. server/collection/corrections.h has the rules that use this.
struct SentFields {
  // The stored record and the export file have messages of one shape for this.
  template <typename Message>
  static SentFields FromMessage(const Message& message) {
    SentFields sent{.complete = message.complete(),
                    .values = {message.values().begin(), message.values().end()}};
    for (const std::string& key : message.never_sent()) sent.values[key] = std::nullopt;
    return sent;
  }

  template <typename Message>
  void ToMessage(Message& message) const {
    message.set_complete(complete);
    for (const auto& [key, value] : values) {
      if (value) (*message.mutable_values())[key] = *value;
      if (!value) message.add_never_sent(key);
    }
  }

  friend bool operator==(const SentFields&, const SentFields&) = default;

  // If true, each field that `values` lacks was sent as it is stored. If false, as for items of
  // format 1, what was sent for such a field is not known.
  bool complete = false;
  // What was last sent for a field, or nothing if no ingest has sent it.
  std::map<std::string, std::optional<std::string>, std::less<>> values;
};

}  // namespace weft
