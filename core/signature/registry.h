// The presets that this program has, by name and version.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "core/signature/family.h"

namespace weft {

struct Preset {
  std::string name;
  // When the same image and parameters would give another signature, add the preset again under a
  // higher version, and keep the old one for the collections that use it. Golden tests pin each.
  int version = 1;
  ExtractorFactory make = nullptr;
};

// Thread-safe.
class PresetRegistry {
 public:
  // The program's one registry. It starts with the table in core/signature/presets.cc.
  static PresetRegistry& Global();

  // For a program that links a family of its own.
  void Add(Preset preset);
  // Every version of every preset. The default preset comes first.
  std::vector<Preset> All() const;

  // As SignatureFamily::Create. Families that differ only in how they read files share one
  // extractor, which is loaded once and stays loaded for as long as any of them is in use.
  absl::StatusOr<SignatureFamily> Find(const Recipe& request);

 private:
  // One extractor, which is loaded under its own lock so that a slow load holds up no other family.
  struct Shared {
    Mutex mutex;
    std::shared_ptr<const Extractor> loaded ABSL_GUARDED_BY(mutex);
  };

  explicit PresetRegistry(std::vector<Preset> presets) : presets_(std::move(presets)) {}

  absl::StatusOr<Preset> Choose(const Recipe& request) const;
  absl::StatusOr<SignatureFamily> Build(const Recipe& request);
  absl::StatusOr<std::shared_ptr<const Extractor>> Share(const Recipe& resolved,
                                                         std::unique_ptr<Extractor> fresh);

  mutable Mutex mutex_;
  std::vector<Preset> presets_ ABSL_GUARDED_BY(mutex_);
  // The last few requests, newest first, so that single calls do not build their family each time.
  std::list<std::pair<Recipe, SignatureFamily>> recent_ ABSL_GUARDED_BY(mutex_);
  // By the resolved recipe, less its keys for reading files.
  std::map<Recipe, std::weak_ptr<Shared>> extractors_ ABSL_GUARDED_BY(mutex_);
};

std::vector<Preset> BuiltInPresets();

}  // namespace weft
