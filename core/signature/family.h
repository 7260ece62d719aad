// A preset with all its parameters: the way from an image to a signature.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/image/raster.h"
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
  const ModelSpace& space() const { return extractor_->space(); }

  // The same pixels always give the same signature. Fails only if too few of them are valid.
  absl::StatusOr<Signature> Extract(const Raster& raster) const;

 private:
  SignatureFamily(Recipe recipe, std::shared_ptr<const Extractor> extractor);

  Recipe recipe_;
  std::shared_ptr<const Extractor> extractor_;
};

}  // namespace weft
