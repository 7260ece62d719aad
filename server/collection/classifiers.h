// Keeps one collection's classifiers in step with its labels.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "base/mutex.h"
#include "core/classify/classifier.h"
#include "server/store/store.h"

namespace weft {

// A classifier with the snapshot that it points into.
struct TrainedClassifier {
  Prediction Predict(const Signature& query) const {
    return classifier.Predict(examples, query.data());
  }

  IndexSnapshot snapshot;
  Examples examples;
  ClassifierOptions options;
  Classifier classifier;
};

// Thread-safe.
class Classifiers {
 public:
  struct Found {
    std::shared_ptr<const TrainedClassifier> trained;
    bool newly_trained = false;
  };

  // Returns a classifier for the snapshot that `newest` gives when this call's turn comes. It comes
  // from memory if nothing was written since the last one, from `store` if no labelled item
  // changed, and is otherwise trained and stored.
  absl::StatusOr<Found> Get(const ModelSpace& space,
                            const std::function<absl::StatusOr<IndexSnapshot>()>& newest,
                            ItemStore& store, const ClassifierOptions& options, Progress& progress);

 private:
  struct Slot {
    Mutex mutex;  // It is held while training, so that concurrent calls train once.
    std::shared_ptr<const TrainedClassifier> trained ABSL_GUARDED_BY(mutex);
  };

  std::array<Slot, 3> slots_;  // There is one for each ClassifierMethod.
};

}  // namespace weft
