// Keeps each collection's classifiers in step with its labels.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/classify/classifier.h"
#include "server/store/store.h"

namespace weft {

// A classifier with everything that it points into.
struct TrainedClassifier {
  Prediction Predict(const Signature& query) const {
    return classifier.Predict(examples, query.data());
  }

  std::shared_ptr<ItemStore> items;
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

  // A classifier that reflects every write acknowledged so far: from memory if nothing was written
  // since, from the store if no labelled item changed, and otherwise trained and stored.
  absl::StatusOr<Found> Get(const std::shared_ptr<ItemStore>& items,
                            const ClassifierOptions& options, Progress& progress);

  // Frees what is held for a collection that was dropped.
  void Forget(const std::string& collection);

 private:
  struct Slot {
    std::mutex mutex;  // Held while training, so that concurrent calls train once.
    std::shared_ptr<const TrainedClassifier> trained;
  };

  std::mutex mutex_;
  std::map<std::pair<std::string, ClassifierMethod>, std::shared_ptr<Slot>> slots_;
};

}  // namespace weft
