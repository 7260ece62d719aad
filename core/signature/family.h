// A preset with all its parameters: the way from an image to a signature.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/image/raster.h"
#include "core/image/read_options.h"
#include "core/signature/extractor.h"
#include "core/signature/recipe.h"

namespace weft {

// The names of the presets, with the default first.
std::vector<std::string> PresetNames();

// A family is cheap to copy, and safe to share between threads.
class SignatureFamily {
 public:
  // Fills in what `request` leaves out. It fails on an unknown preset or key, on a bad value, on a
  // version that this build does not have, and if the family cannot load what it needs.
  static absl::StatusOr<SignatureFamily> Create(const Recipe& request);

  const Recipe& recipe() const { return parts_->recipe; }
  // The recipe's keys for reading files, which every preset has.
  const ReadOptions& reading() const { return parts_->reading; }
  // An image needs this width and height, and the square of it in valid pixels.
  int minimum_side() const { return parts_->extractor->minimum_size().side; }
  // Families whose recipes differ only in the keys for reading files have the very same space.
  const ModelSpace& space() const { return parts_->extractor->space(); }

  // The same pixels always give the same signature. It fails if too few of them are valid.
  absl::StatusOr<Signature> Extract(const Raster& raster) const;

 private:
  friend class PresetRegistry;

  struct Parts {
    Recipe recipe;
    ReadOptions reading;
    std::shared_ptr<const Extractor> extractor;
  };

  SignatureFamily(Recipe recipe, ReadOptions reading, std::shared_ptr<const Extractor> extractor);

  std::shared_ptr<const Parts> parts_;
};

}  // namespace weft
