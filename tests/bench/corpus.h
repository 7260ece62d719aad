// Signatures of varied crops, scales and rotations of the shared sets.
#pragma once

#include <string>
#include <vector>

#include "core/search/index.h"
#include "core/signature/family.h"

namespace weft::bench {

class Corpus {
 public:
  static constexpr int kQueries = 200;

  // Extracts `size` signatures, or reads them from the build folder if an earlier run did.
  Corpus(const std::string& preset, int size);

  // The picture of item `i`. Queries have negative numbers, and come from files that no item does.
  static cv::Mat Picture(int i);
  static std::string Id(int i) { return fmt::format("crop/{:07}", i); }

  const SignatureFamily& family() const { return family_; }
  int size() const { return size_; }
  std::span<const float> Parameters(int i) const;
  Signature Row(int i) const { return family_.space().FromParameters(Parameters(i)).value(); }
  std::vector<Signature> Queries() const;

 private:
  SignatureFamily family_;
  int size_;
  std::vector<float> parameters_;  // The queries first.
};

}  // namespace weft::bench
