#pragma once

// Losses that pull embeddings together or push them apart. The embeddings lie along the last axis
// of tensors of one shape, and each gives one element of the loss.

#include <spool/ops/loss.hpp>

namespace spool {

/// Options of cosine_embedding_loss().
struct CosineEmbeddingOptions {
  double margin = 0;                      ///< Unlike pairs cost nothing up to this cosine.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per embedding.
};

/// Options of triplet_margin_loss().
struct TripletMarginOptions {
  double margin = 1;  ///< How much further than the positive the negative should be.
  double p = 2;       ///< The order of the norm.
  double eps = 1e-6;  ///< Added to the differences.
  bool swap = false;  ///< Measure the negative from the positive, where that is nearer.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per embedding.
};

/// 1 - cos(input1, input2) where the target is 1, and max(0, cos - margin) where it is -1.
Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             const CosineEmbeddingOptions& options = {});

/// max(0, margin + |anchor - positive| - |anchor - negative|).
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginOptions& options = {});

}  // namespace spool
