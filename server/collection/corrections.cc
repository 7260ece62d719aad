#include "server/collection/corrections.h"

#include <set>
#include <utility>

namespace weft {
namespace {

// Nothing stands for a key that the item lacks, and for an empty label.
using Value = std::optional<std::string>;

Value ValueOf(const Item& item, const std::string& key) {
  if (key == kLabelKey) return item.label.empty() ? Value() : item.label;
  const auto found = item.metadata.find(key);
  return found == item.metadata.end() ? Value() : found->second;
}

// The keys that either item has, and the label's.
std::set<std::string> KeysOf(const Item& a, const Item& b) {
  std::set<std::string> keys{std::string(kLabelKey)};
  for (const Item* item : {&a, &b}) {
    for (const auto& [key, value] : item->metadata) keys.insert(key);
  }
  return keys;
}

// The history of one field.
struct Field {
  static Field Of(const Item& item, const SentFields& sent, const std::string& key) {
    Field field{.stored = ValueOf(item, key)};
    const auto listed = sent.values.find(key);
    field.sent_is_known = sent.complete || listed != sent.values.end();
    field.sent = listed == sent.values.end() ? field.stored : listed->second;
    return field;
  }

  bool MayBeCorrected() const { return !sent_is_known || sent != stored; }

  void SaveTo(ItemRecord& record, const std::string& key) const {
    if (key == kLabelKey) {
      record.item.label = stored.value_or("");
    } else if (stored) {
      record.item.metadata[key] = *stored;
    } else {
      record.item.metadata.erase(key);
    }
    const bool implied = record.sent.complete && sent == stored;
    if (sent_is_known && !implied) {
      record.sent.values[key] = sent;
    } else {
      record.sent.values.erase(key);
    }
  }

  Value stored, sent;
  bool sent_is_known = false;
};

}  // namespace

std::vector<KeptField> MergeSent(const Item& sent, ItemRecord& record) {
  std::vector<KeptField> kept;
  for (const std::string& key : KeysOf(sent, {})) {
    const Value value = ValueOf(sent, key);
    if (!value) continue;
    Field field = Field::Of(record.item, record.sent, key);
    if (!field.MayBeCorrected()) field.stored = value;
    if (field.stored != value) {
      kept.push_back({.key = key,
                      .stored = field.stored,
                      .sent = *value,
                      .conflict = !field.sent_is_known || field.sent != value});
    }
    field.sent = value;
    field.sent_is_known = true;
    field.SaveTo(record, key);
  }
  return kept;
}

void Correct(const Item& corrected, ItemRecord& record) {
  for (const std::string& key : KeysOf(corrected, record.item)) {
    Field field = Field::Of(record.item, record.sent, key);
    field.stored = ValueOf(corrected, key);
    field.SaveTo(record, key);
  }
}

void FollowSource(const Item& source, const SentFields& sent_to_source, ItemRecord& copy) {
  std::set<std::string> keys = KeysOf(source, copy.item);
  for (const auto& [key, value] : sent_to_source.values) keys.insert(key);
  for (const std::string& key : keys) {
    const Field theirs = Field::Of(source, sent_to_source, key);
    if (theirs.sent_is_known && !Field::Of(copy.item, copy.sent, key).MayBeCorrected())
      theirs.SaveTo(copy, key);
  }
}

}  // namespace weft
