#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Eigen counts in 32 bits, and an awkward length is embedded in one up to four times as long.
inline constexpr int64_t kMaxFourierLength = int64_t{1} << 27;

/// A discrete Fourier transform of `length` points, times `scale`.
struct Fourier {
  int64_t length;
  bool inverse;
  double scale;
};

/// Transforms a float32 or complex64 `x` into a complex64 `y` along the last axis. Neither is
/// empty, and no row is longer than the transform: those of `x` are padded with zeros, and those of
/// `y` take the first outputs.
void fourier(const Array& y, const Array& x, const Fourier& transform);

}  // namespace spool::kernels
