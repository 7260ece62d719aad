#include "server/collection/classifiers.h"

#include <array>

#include <spdlog/spdlog.h>

#include "server/collection/classifier_codec.h"
#include "server/collection/sha256.h"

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

absl::StatusOr<Classifiers::Found> Classifiers::Get(
    const ModelSpace& space, const std::function<absl::StatusOr<IndexSnapshot>()>& newest,
    ItemStore& store, const ClassifierOptions& options, Progress& progress) {
  Slot& slot = slots_.at(static_cast<int>(options.method));
  const MutexLock training(slot.mutex);
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, newest());
  if (slot.trained != nullptr && slot.trained->options == options &&
      slot.trained->snapshot.revision() >= snapshot.revision())
    return Found{.trained = slot.trained};

  Examples examples(space, snapshot);
  const std::string fingerprint = Fingerprint(examples, options);
  const std::string name =
      std::array{"classifier/knn", "classifier/svm", "classifier/barycentre"}.at(
          static_cast<int>(options.method));
  WEFT_ASSIGN_OR_RETURN(const std::string stored, store.GetExtra(Extra::kDerived, name));
  std::optional<Classifier> classifier =
      DecodeClassifier(stored, examples.space(), fingerprint, options);
  const bool newly_trained = !classifier;
  if (newly_trained) {
    WEFT_ASSIGN_OR_RETURN(classifier, Classifier::Train(examples, options, progress));
    // A store that cannot be written to can still classify.
    if (const absl::Status saved = store.PutExtra(
            Extra::kDerived, name, Encode(*classifier, examples.space(), fingerprint));
        !saved.ok()) {
      spdlog::warn("a trained classifier was not stored: {}", MessageOf(saved));
    }
  }
  slot.trained =
      std::make_shared<TrainedClassifier>(TrainedClassifier{.snapshot = snapshot,
                                                            .examples = std::move(examples),
                                                            .options = options,
                                                            .classifier = *std::move(classifier)});
  return Found{.trained = slot.trained, .newly_trained = newly_trained};
}

}  // namespace weft
