#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// An awkward length is embedded in one up to four times as long, with several buffers of that
/// size.
inline constexpr int64_t kMaxFourierLength = int64_t{1} << 27;

/// A discrete Fourier transform of `length` points, times `scale`.
struct Fourier {
  int64_t length;
  bool inverse;
  double scale;
};

/// Transforms a float32 or complex64 `x` into `y` along the last axis. A float32 `y` takes the real
/// parts, and a complex64 one both. Neither is
/// empty, and no row is longer than the transform: those of `x` are padded with zeros, and those of
/// `y` take the first outputs.
void fourier(const Array& y, const Array& x, const Fourier& transform);

}  // namespace spool::kernels
