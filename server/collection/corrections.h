// How the labels and metadata that ingests send are merged with the corrections that users make.
//
// It is a three-way merge, field by field, of what was last sent, what is stored and what is sent
// now. docs/commands.md has the table of outcomes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/records.h"

namespace weft {

// A value that was sent and not applied.
struct KeptField {
  std::string key;
  std::optional<std::string> stored;
  std::string sent;
  // False if the last ingest sent the same, so that the correction is plainly the later word.
  bool conflict = false;
};

// Applies each field of `sent` that undoes no correction, and returns the others. An empty label
// and a missing key change nothing.
std::vector<KeptField> MergeSent(const Item& sent, ItemRecord& record);

// Gives `record` the label and metadata of `corrected`, and remembers what had been sent.
void Correct(const Item& corrected, ItemRecord& record);

// Brings a copy of an item up to date with its source, corrections included, in each field that has
// not been corrected in the copy itself.
void FollowSource(const Item& source, const SentFields& sent_to_source, ItemRecord& copy);

}  // namespace weft
