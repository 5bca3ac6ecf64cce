#pragma once

// Layers that leave the values as they are.

#include <spool/nn/op_layer.hpp>

namespace spool::nn {

/// Returns its input.
class Identity : public Layer {
 public:
  Tensor forward(const Tensor& x) override { return x; }
};

/// flatten() as a layer. By default it keeps the batch axis.
struct Flatten : OpLayer<Flatten, int64_t, int64_t> {
  explicit Flatten(int64_t start_dim = 1, int64_t end_dim = -1);
};

/// Splits axis `dim` into axes of `sizes`, of which one may be -1.
struct Unflatten : OpLayer<Unflatten, int64_t, const Shape&> {
  Unflatten(int64_t dim, const Shape& sizes);
};

}  // namespace spool::nn
