#pragma once

// Layers that only rearrange their input.

#include <spool/nn/op_layer.hpp>

namespace spool::nn {

/// Returns its input.
class Identity : public Layer {
 public:
  Tensor forward(const Tensor& x) override { return x; }
};

/// flatten() as a layer. By default it keeps the batch axis.
struct Flatten : OpLayer<Flatten, int64_t, int64_t> {
  /// Merges axes `start_dim` to `end_dim`, both included.
  explicit Flatten(int64_t start_dim = 1, int64_t end_dim = -1);
};

/// Splits axis `dim` into axes of `sizes`, of which one may be -1.
struct Unflatten : OpLayer<Unflatten, int64_t, const Shape&> {
  /// The product of `sizes` must be the size of that axis.
  Unflatten(int64_t dim, const Shape& sizes);
};

/// pixel_shuffle() as a layer.
struct PixelShuffle : OpLayer<PixelShuffle, int64_t> {
  /// Height and width grow by this factor, and the channels shrink by its square.
  explicit PixelShuffle(int64_t upscale_factor);
};

/// pixel_unshuffle() as a layer.
struct PixelUnshuffle : OpLayer<PixelUnshuffle, int64_t> {
  /// Height and width shrink by this factor, and the channels grow by its square.
  explicit PixelUnshuffle(int64_t downscale_factor);
};

}  // namespace spool::nn
