// Prints the divergence between two images, without a server.
// Usage: compare IMAGE IMAGE

#include <iostream>

#include <opencv2/imgcodecs.hpp>

#include "core/signature/family.h"

absl::StatusOr<double> Compare(const char* one, const char* other) {
  WEFT_ASSIGN_OR_RETURN(const auto family, weft::SignatureFamily::Create({.preset = "multiscale"}));
  WEFT_ASSIGN_OR_RETURN(const auto a, family.Extract({.pixels = cv::imread(one)}));
  WEFT_ASSIGN_OR_RETURN(const auto b, family.Extract({.pixels = cv::imread(other)}));
  return family.space().Divergence(a.data(), b.data());
}

int main(int argc, char** argv) {
  const auto divergence = argc == 3 ? Compare(argv[1], argv[2])
                                    : absl::InvalidArgumentError("usage: compare IMAGE IMAGE");
  divergence.ok() ? std::cout << *divergence << '\n' : std::cerr << divergence.status() << '\n';
  return divergence.ok() ? 0 : 1;
}
