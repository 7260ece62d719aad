// Signature bytes: the first byte picks a preset, and the rest overwrite a real signature's floats.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/search/sketcher.h"
#include "core/signature/family.h"
#include "tools/patterns.h"

namespace weft {
namespace {

struct Subject {
  explicit Subject(std::string_view preset)
      : family(SignatureFamily::Create({.preset = std::string(preset)}).value()),
        real(family.Extract({.pixels = DrawPattern("wood", {128, 128}, 1)}).value()) {
    if (family.space().has_surrogates())
      sketcher = Sketcher::Fit(family.space(), std::array<const float*, 1>{real.data()});
  }

  SignatureFamily family;
  Signature real;
  std::shared_ptr<const Sketcher> sketcher;
};

void Try(std::span<const std::uint8_t> bytes) {
  static const std::vector<std::string> kNames = PresetNames();
  static const std::vector<Subject> kSubjects(kNames.begin(), kNames.end());
  if (bytes.size() < 2) return;
  const Subject& subject = kSubjects[bytes[0] % kSubjects.size()];
  const ModelSpace& space = subject.family.space();
  std::vector<float> values(subject.real.data(), subject.real.data() + space.parameter_count());
  const std::span target =
      std::as_writable_bytes(std::span(values).subspan(bytes[1] * values.size() / 256));
  std::ranges::copy(std::as_bytes(bytes.subspan(2, std::min(bytes.size() - 2, target.size()))),
                    target.begin());

  const absl::StatusOr<Signature> row = space.FromParameters(values);
  if (!row.ok()) return;
  const double divergence = space.Divergence(row->data(), subject.real.data());
  if (!std::isfinite(divergence) || divergence < 0) std::abort();
  if (subject.sketcher == nullptr) return;
  const std::optional<Sketch> sketch = subject.sketcher->Of(row->data());
  if (sketch && !std::ranges::all_of(*sketch, [](float value) { return std::isfinite(value); }))
    std::abort();
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weft::Try({data, size});
  return 0;
}
