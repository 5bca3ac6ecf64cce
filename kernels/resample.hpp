#pragma once

#include <spool/core/array.hpp>
#include <vector>

namespace spool::kernels {

/// One term of a sparse linear map along an axis: output `to` gets `weight` times input `from`.
struct Tap {
  int64_t from, to;
  double weight;
};
using Taps = std::vector<Tap>;

/// Maps the height of `x` by `vertical` and its width by `horizontal`, into `y`. Both are
/// [N, C, H, W] in float32 or float64, and both are row-major or both channels-last.
void resample(const Array& y, const Array& x, const Taps& vertical, const Taps& horizontal);

}  // namespace spool::kernels
