// A trained classifier to bytes and back.
#pragma once

#include <optional>
#include <string>

#include "core/classify/classifier.h"

namespace weft {

// `fingerprint` stands for the examples and the options that it was trained with.
std::string Encode(const Classifier& classifier, const ModelSpace& space,
                   const std::string& fingerprint);
// Returns nothing unless `bytes` hold a classifier with this fingerprint.
std::optional<Classifier> DecodeClassifier(const std::string& bytes, const ModelSpace& space,
                                           const std::string& fingerprint,
                                           const ClassifierOptions& options);

}  // namespace weft
