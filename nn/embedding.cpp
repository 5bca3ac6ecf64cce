#include <spool/nn/embedding.hpp>
#include <spool/nn/init.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/embedding.hpp>
#include <spool/ops/random.hpp>

namespace spool::nn {

using detail::at_least;

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, const EmbeddingOptions& options)
    : weight(
          parameter("weight", randn({at_least(1, "Embedding", "num_embeddings", num_embeddings),
                                     at_least(1, "Embedding", "embedding_dim", embedding_dim)}))),
      options_(options) {
  if (!options.padding_idx) return;
  const int64_t padding = *options.padding_idx;
  check(padding >= -num_embeddings && padding < num_embeddings,
        "Embedding: padding_idx is {}, but must be in [{}, {})", padding, -num_embeddings,
        num_embeddings);
  const NoGrad no_grad;
  init::constant(weight[padding], 0);
}

Tensor Embedding::forward(const Tensor& indices) {
  return embedding(indices, weight, options_.padding_idx);
}

std::unique_ptr<Module> Embedding::rebuild() const {
  return std::make_unique<Embedding>(weight.size(0), weight.size(1), options_);
}

}  // namespace spool::nn
