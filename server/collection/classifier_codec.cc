#include "server/collection/classifier_codec.h"

#include "server/store/records.pb.h"

namespace weft {

std::string Encode(const Classifier& classifier, const ModelSpace& space,
                   const std::string& fingerprint) {
  records::Classifier stored;
  stored.set_fingerprint(fingerprint);
  stored.set_k(classifier.k);
  for (const Signature& centre : classifier.barycentres.centres)
    stored.mutable_barycentres()->Add(centre.data(), centre.data() + space.parameter_count());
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

std::optional<Classifier> DecodeClassifier(const std::string& bytes, const ModelSpace& space,
                                           const std::string& fingerprint,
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
  for (std::span rest(stored.barycentres().data(), stored.barycentres_size());
       rest.size() >= space.parameter_count(); rest = rest.subspan(space.parameter_count())) {
    absl::StatusOr<Signature> centre = space.FromParameters(rest.first(space.parameter_count()));
    if (!centre.ok()) return std::nullopt;
    classifier.barycentres.centres.push_back(*std::move(centre));
  }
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
