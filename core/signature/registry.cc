#include "core/signature/registry.h"

#include <algorithm>

#include <fmt/format.h>

namespace weft {
namespace {

// Each of these may keep a model in memory, and few programs use more recipes than this at once.
constexpr std::size_t kRecentRequests = 16;

}  // namespace

PresetRegistry& PresetRegistry::Global() {
  // Never destroyed, since other threads may still use it as the program ends.
  static PresetRegistry& registry = *new PresetRegistry(BuiltInPresets());
  return registry;
}

void PresetRegistry::Add(Preset preset) {
  const MutexLock lock(mutex_);
  presets_.push_back(std::move(preset));
  recent_.clear();  // A request without a version may mean the new one.
}

std::vector<Preset> PresetRegistry::All() const {
  const MutexLock lock(mutex_);
  return presets_;
}

absl::StatusOr<SignatureFamily> PresetRegistry::Find(const Recipe& request) {
  {
    const MutexLock lock(mutex_);
    const auto found =
        std::ranges::find(recent_, request, [](const auto& one) -> auto& { return one.first; });
    if (found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
      return found->second;
    }
  }
  WEFT_ASSIGN_OR_RETURN(SignatureFamily family, Build(request));
  const MutexLock lock(mutex_);
  recent_.emplace_front(request, family);
  if (recent_.size() > kRecentRequests) recent_.pop_back();
  return family;
}

absl::StatusOr<Preset> PresetRegistry::Choose(const Recipe& request) const {
  std::vector<Preset> versions = All();
  const std::string name = request.preset.empty() ? versions.front().name : request.preset;
  std::erase_if(versions, [&](const Preset& preset) { return preset.name != name; });
  if (versions.empty()) {
    return InvalidArgument("there is no preset '{}'; the presets are {}", name,
                           fmt::join(PresetNames(), ", "));
  }
  Preset newest = std::ranges::max(versions, {}, &Preset::version);
  if (request.version == 0) return newest;
  const auto found = std::ranges::find(versions, request.version, &Preset::version);
  if (found != versions.end()) return *found;
  return FailedPrecondition("this Weft has version {} of {}, and not version {}", newest.version,
                            name, request.version);
}

absl::StatusOr<SignatureFamily> PresetRegistry::Build(const Recipe& request) {
  WEFT_ASSIGN_OR_RETURN(const Preset preset, Choose(request));
  Settings settings(WithImpliedChoices(request).parameters);
  ReadOptions reading = ReadOptions::Read(settings);
  std::unique_ptr<Extractor> fresh = preset.make(settings);
  Recipe recipe{.preset = preset.name, .version = preset.version};
  WEFT_ASSIGN_OR_RETURN(recipe.parameters, settings.Finish(preset.name));
  WEFT_ASSIGN_OR_RETURN(auto extractor, About(preset.name, Share(recipe, std::move(fresh))));
  return SignatureFamily(std::move(recipe), std::move(reading), std::move(extractor));
}

absl::StatusOr<std::shared_ptr<const Extractor>> PresetRegistry::Share(
    const Recipe& resolved, std::unique_ptr<Extractor> fresh) {
  Recipe key = resolved;
  std::erase_if(key.parameters, [](const auto& one) { return ReadOptions::HasKey(one.first); });
  std::shared_ptr<Shared> shared;
  {
    const MutexLock lock(mutex_);
    std::erase_if(extractors_, [](const auto& one) { return one.second.expired(); });
    shared = extractors_[key].lock();
    if (shared == nullptr) extractors_[key] = shared = std::make_shared<Shared>();
  }
  const MutexLock loading(shared->mutex);
  if (shared->loaded == nullptr) {
    WEFT_RETURN_IF_ERROR(fresh->Load());
    shared->loaded = std::move(fresh);
  }
  // The pointer owns the whole entry, which so expires with the extractor's last user.
  return std::shared_ptr<const Extractor>(shared, shared->loaded.get());
}

}  // namespace weft
