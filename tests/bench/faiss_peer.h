// What a user of a vector engine would do: lift the signatures, and scan their inner products.
#pragma once

#include <vector>

#include <faiss/IndexFlat.h>
#include <omp.h>

#include "core/signature/gaussian_space.h"
#include "tests/bench/corpus.h"

namespace weft::bench {

class FaissScan {
 public:
  explicit FaissScan(const Corpus& corpus)
      : space_(corpus.family().space()),
        origin_(corpus.Row(0)),
        index_(std::ssize(Lifted(origin_, false))) {
    omp_set_num_threads(1);
    index_.codes.reserve(corpus.size() * index_.code_size);
    for (int i = 0; i < corpus.size(); ++i) index_.add(1, Lifted(corpus.Row(i), false).data());
  }

  // No process that holds the index can take less.
  double bytes() const { return static_cast<double>(index_.codes.size()); }

  // The inner product of a lifted query and a lifted item is a constant less twice their
  // divergence.
  std::vector<float> Lifted(const Signature& row, bool as_query) const {
    std::vector<float> lifted;
    for (const GaussianTerm& term : space_.GaussianTerms()) {
      const Eigen::MatrixXd moments =
          Embedded(GaussianOf(term, row.data()), GaussianOf(term, origin_.data()).mean);
      const Eigen::MatrixXd inverse = CovarianceRoots::Of(moments).value().Precision();
      for (Eigen::MatrixXd matrix : {as_query ? inverse : moments, as_query ? moments : inverse}) {
        if (as_query)
          matrix = -term.weight * ((2 * matrix) - Eigen::MatrixXd(matrix.diagonal().asDiagonal()));
        lifted.resize(lifted.size() + TriangleSize(term.dimension + 1));
        PackSymmetric(matrix, &lifted[lifted.size() - TriangleSize(term.dimension + 1)]);
      }
    }
    return lifted;
  }

  std::vector<std::int64_t> Search(const std::vector<float>& query, int k) const {
    std::vector<std::int64_t> ids(k);
    std::vector<float> products(k);
    index_.search(1, query.data(), k, products.data(), ids.data());
    return ids;
  }

 private:
  const ModelSpace& space_;
  Signature origin_;
  faiss::IndexFlatIP index_;
};

}  // namespace weft::bench
