#pragma once

#include <optional>
#include <spool/nn/module.hpp>

namespace spool::nn {

/// Options of Embedding.
struct EmbeddingOptions {
  std::optional<int64_t> padding_idx = {};  ///< This row starts as zeros and gets no gradient.
};

/// A table of learned vectors: from integers [...] to [..., embedding_dim].
class Embedding : public Layer {
 public:
  /// For indices from 0 to `num_embeddings - 1`.
  Embedding(int64_t num_embeddings, int64_t embedding_dim, const EmbeddingOptions& options = {});
  Tensor forward(const Tensor& indices) override;

  Tensor& weight;  ///< [num_embeddings, embedding_dim], at first standard normal.

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  EmbeddingOptions options_;
};

}  // namespace spool::nn
