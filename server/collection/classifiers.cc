#include "server/collection/classifiers.h"

#include <array>

#include <spdlog/spdlog.h>

#include "server/collection/sha256.h"
#include "server/store/codec.h"

namespace weft {
namespace {

// Rises whenever the same examples would train another model, so that stored ones are replaced.
constexpr int kTrainerVersion = 1;

std::string Fingerprint(const Examples& examples, const ClassifierOptions& options) {
  Sha256 hash;
  hash.Add(fmt::format("{} {} {}", kTrainerVersion, options.k, static_cast<int>(options.kernel)));
  for (const IndexEntry& entry : examples.entries()) {
    const auto parameters = examples.space().ParametersOf(entry.row);
    hash.Add(entry.item->id)
        .Add(entry.item->label)
        .Add({reinterpret_cast<const char*>(parameters.data()), parameters.size_bytes()});
  }
  return hash.Finish();
}

}  // namespace

absl::StatusOr<Classifiers::Found> Classifiers::Get(const std::shared_ptr<ItemStore>& items,
                                                    const ClassifierOptions& options,
                                                    Progress& progress) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot> slot =
      slots_.try_emplace({items->info().name, options.method}, std::make_shared<Slot>())
          .first->second;
  lock.unlock();

  const std::scoped_lock training(slot->mutex);
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, items->candidates().Snapshot());
  const auto& held = slot->trained;
  if (held != nullptr && held->items == items && held->options == options &&
      held->snapshot.revision() == snapshot.revision()) {
    return Found{.trained = held};
  }

  Examples examples(items->family().space(), snapshot);
  const std::string fingerprint = Fingerprint(examples, options);
  const std::string name =
      std::array{"classifier/knn", "classifier/svm", "classifier/barycentre"}.at(
          static_cast<int>(options.method));
  WEFT_ASSIGN_OR_RETURN(const std::string stored, items->GetDerived(name));
  std::optional<Classifier> classifier =
      DecodeClassifier(stored, examples.space(), fingerprint, options);
  const bool newly_trained = !classifier;
  if (newly_trained) {
    WEFT_ASSIGN_OR_RETURN(classifier, Classifier::Train(examples, options, progress));
    // A store that cannot be written to can still classify.
    if (const absl::Status saved =
            items->PutDerived(name, Encode(*classifier, examples.space(), fingerprint));
        !saved.ok()) {
      spdlog::warn("a trained classifier was not stored: {}", MessageOf(saved));
    }
  }
  slot->trained =
      std::make_shared<TrainedClassifier>(TrainedClassifier{.items = items,
                                                            .snapshot = snapshot,
                                                            .examples = std::move(examples),
                                                            .options = options,
                                                            .classifier = *std::move(classifier)});
  return Found{.trained = slot->trained, .newly_trained = newly_trained};
}

void Classifiers::Forget(const std::string& collection) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(slots_, [&](const auto& slot) { return slot.first.first == collection; });
}

}  // namespace weft
