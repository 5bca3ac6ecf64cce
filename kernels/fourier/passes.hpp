#pragma once

// The inner loops of Fourier transforms, on float32 signals whose parts are kept apart.

#include <span>
#include <spool/core/dims.hpp>
#include <spool/core/dtype.hpp>

namespace spool::kernels {

/// The largest prime factor of a length that Passes can take, in time proportional to that factor.
inline constexpr int64_t kLargestRadix = 31;

/// One signal, or a vector's worth side by side. Point i of signal j is at `i * pitch + j`.
struct Signals {
  /// With the parts exchanged before and after it, a transform is its own inverse.
  Signals swapped() const { return {im, re, width, pitch}; }

  float* re;
  float* im;
  int64_t width;
  int64_t pitch;  ///< 1 for one signal, and else twice the width.
};

/// The loops for the current SIMD target.
struct Passes {
  static Passes current();

  /// Transforms `x` forward, with `spare` as working memory; the two may trade places. `roots` are
  /// the powers of exp(-2 pi i / length).
  void (*transform)(Signals& x, Signals& spare, std::span<const Complex64> roots);
  /// Multiplies each of the first points by its factor.
  void (*multiply)(const Signals& x, std::span<const Complex64> factors);
  /// The width of signals side by side.
  int64_t lanes;
};

}  // namespace spool::kernels
