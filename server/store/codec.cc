#include "server/store/codec.h"

#include "server/store/records.pb.h"

namespace weft {

std::string Encode(const CollectionRecord& record) {
  const Recipe& recipe = record.info.recipe;
  records::Collection stored;
  stored.set_generation(record.generation);
  stored.set_preset(recipe.preset);
  stored.mutable_parameters()->insert(recipe.parameters.begin(), recipe.parameters.end());
  stored.set_extractor_version(recipe.version);
  stored.set_keep_originals(record.info.keep_originals);
  return stored.SerializeAsString();
}

absl::StatusOr<CollectionRecord> DecodeCollection(std::string_view name, std::string_view bytes) {
  records::Collection stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of collection '{}' is damaged", name);
  }
  return CollectionRecord{
      .info = {.name = std::string(name),
               .recipe = {.preset = stored.preset(),
                          .parameters = {stored.parameters().begin(), stored.parameters().end()},
                          .version = stored.extractor_version()},
               .keep_originals = stored.keep_originals()},
      .generation = stored.generation()};
}

std::string Encode(const ItemRecord& record) {
  records::Item stored;
  stored.set_version(record.version);
  stored.set_label(record.item.label);
  stored.mutable_metadata()->insert(record.item.metadata.begin(), record.item.metadata.end());
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  stored.mutable_signature()->Add(record.parameters.begin(), record.parameters.end());
  return stored.SerializeAsString();
}

absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes) {
  records::Item stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of item '{}' is damaged", id);
  }
  return ItemRecord{.item = {.id = std::string(id),
                             .label = stored.label(),
                             .metadata = {stored.metadata().begin(), stored.metadata().end()}},
                    .content_hash = stored.content_hash(),
                    .width = stored.width(),
                    .height = stored.height(),
                    .parameters = {stored.signature().begin(), stored.signature().end()},
                    .version = stored.version()};
}

std::string Encode(const Classifier& classifier, const std::string& fingerprint) {
  records::Classifier stored;
  stored.set_fingerprint(fingerprint);
  stored.set_k(classifier.k);
  stored.mutable_calibration()->Add(classifier.calibration.weights.begin(),
                                    classifier.calibration.weights.end());
  stored.set_unknown_beyond(classifier.unknown_beyond);
  stored.set_held_out_accuracy(classifier.held_out_accuracy);
  stored.set_width(classifier.svm.width);
  stored.set_cost(classifier.svm.cost);
  stored.mutable_support()->Add(classifier.svm.support.begin(), classifier.svm.support.end());
  for (const SvmMachine& machine : classifier.svm.machines) {
    records::Classifier::Machine& out = *stored.add_machines();
    out.set_first(machine.first);
    out.set_second(machine.second);
    out.set_bias(machine.bias);
    out.mutable_support()->Add(machine.support.begin(), machine.support.end());
    out.mutable_coefficients()->Add(machine.coefficients.begin(), machine.coefficients.end());
  }
  return stored.SerializeAsString();
}

std::optional<Classifier> DecodeClassifier(const std::string& bytes, const std::string& fingerprint,
                                           const ClassifierOptions& options) {
  records::Classifier stored;
  if (!stored.ParseFromString(bytes) || stored.fingerprint() != fingerprint) return std::nullopt;
  Classifier classifier{.method = options.method,
                        .k = stored.k(),
                        .svm = {.kernel = options.kernel,
                                .width = stored.width(),
                                .cost = stored.cost(),
                                .support = {stored.support().begin(), stored.support().end()}},
                        .calibration = {{stored.calibration().at(0), stored.calibration().at(1),
                                         stored.calibration().at(2)}},
                        .unknown_beyond = stored.unknown_beyond(),
                        .held_out_accuracy = stored.held_out_accuracy()};
  for (const records::Classifier::Machine& machine : stored.machines()) {
    classifier.svm.machines.push_back(
        {.first = machine.first(),
         .second = machine.second(),
         .bias = machine.bias(),
         .support = {machine.support().begin(), machine.support().end()},
         .coefficients = {machine.coefficients().begin(), machine.coefficients().end()}});
  }
  return classifier;
}

}  // namespace weft
