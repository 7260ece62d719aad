// Short vectors that stand for signatures in an index under the Euclidean distance.
//
// For a space of Gaussians, the distance between two sketches bounds the divergence from below.
// For any other it follows the divergence as well as the surrogates do. docs/models.md has the
// mathematics.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/signature/model_space.h"

namespace weft {

// The most telling coordinates come first, and the last is the length of what is left out.
using Sketch = std::vector<float>;

// A basis for sketches. One that was fitted to other data costs speed, and never a true bound.
// Immutable, and safe to share between threads. Its space must outlive it.
class Sketcher {
 public:
  // As many rows as a fit has use for.
  static constexpr std::size_t kSample = 2048;

  // The space has surrogates. `sample` is not empty, and in no telling order.
  static std::shared_ptr<const Sketcher> Fit(const ModelSpace& space,
                                             std::span<const float* const> sample);
  // Null unless `bytes` came from ToBytes for such a space.
  static std::shared_ptr<const Sketcher> FromBytes(const ModelSpace& space, std::string_view bytes);
  ~Sketcher();

  std::string ToBytes() const;

  // A multiple of 16.
  int size() const;
  // The standard deviation of the sample's first coordinate.
  double spread() const;

  // Nothing for a model so near to singular that rounding could break its bound.
  std::optional<Sketch> Of(const float* row) const;

  // If so, two rows within `divergence` of each other have sketches within Reach(divergence).
  bool bounds() const { return bounds_; }
  static double Reach(double divergence);

 private:
  struct Basis;

  Sketcher(const ModelSpace& space, std::unique_ptr<const Basis> basis);

  const ModelSpace& space_;
  bool bounds_;
  std::unique_ptr<const Basis> basis_;
};

}  // namespace weft
