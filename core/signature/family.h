// A preset with all its parameters: the way from an image to a signature.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/image/raster.h"
#include "core/image/read_options.h"
#include "core/signature/extractor.h"
#include "core/signature/recipe.h"

namespace weft {

// The default comes first.
std::vector<std::string_view> PresetNames();

// Cheap to copy, and safe to share between threads.
class SignatureFamily {
 public:
  // Fills in what `request` leaves out. Fails on an unknown preset or key, a bad value, or an
  // extractor version that this build does not have.
  static absl::StatusOr<SignatureFamily> Create(const Recipe& request);

  const Recipe& recipe() const { return recipe_; }
  // The recipe's keys for reading files, which every preset has.
  const ReadOptions& reading() const { return reading_; }
  // An image needs this width and height, and its square in valid pixels.
  int minimum_side() const { return extractor_->minimum_size().side; }
  const ModelSpace& space() const { return extractor_->space(); }

  // The same pixels always give the same signature. Fails only if too few of them are valid.
  absl::StatusOr<Signature> Extract(const Raster& raster) const;

  // With the very same space, and its value range set to `range`, as ValueRange::ToText writes one.
  absl::StatusOr<SignatureFamily> WithValueRange(const std::string& range) const;

 private:
  SignatureFamily(Recipe recipe, ReadOptions reading, std::shared_ptr<const Extractor> extractor);

  Recipe recipe_;
  ReadOptions reading_;
  std::shared_ptr<const Extractor> extractor_;
};

}  // namespace weft
