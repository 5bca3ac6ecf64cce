#pragma once

// Winograd's convolution takes a 6x6 patch of x, and the weight, to 36 points. There it multiplies
// matrices, and takes the result back to a tile of y. Backward is the exact adjoint, so both
// gradients share the transform of y's.

#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/conv/conv.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/micro_kernel.hpp>

namespace spool::kernels::winograd {

inline constexpr int kPatch = 6;
inline constexpr int kPoints = kPatch * kPatch;

/// The tiles that cover y, numbered by rows and image by image.
struct Tiles {
  explicit Tiles(const ConvGeometry& g)
      : window(g.weight[2]),
        side(kPatch + 1 - window),
        down(ceil_div(g.y[2], side)),
        across(ceil_div(g.y[3], side)),
        padding(g.padding) {}
  int64_t per_image() const { return down * across; }

  int64_t window, side, down, across;
  Dims padding;
};

/// One matrix per point. Its rows are written on to a whole number of vectors.
template <class T>
struct Points {
  T* data;
  int64_t point_stride, row_stride;

  T* at(int64_t point) const { return data + point * point_stride; }
  Points from_row(int64_t row) const { return {data + row * row_stride, point_stride, row_stride}; }
};

/// For the current SIMD target, on the calling thread. Each tile from `first` to `end` has a row of
/// the points. Images are channels-last, or some channels of such, and so is a row of `taps`, which
/// is [window * window, rows, columns].
template <class T>
struct Transforms {
  using OfTiles = void(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                       int64_t end);
  OfTiles* read_patches;
  OfTiles* add_to_patches;
  OfTiles* read_tiles;
  void (*write_tiles)(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                      int64_t end, Epilogue<T> epilogue);
  void (*read_weight)(Points<T> points, const Array& taps, int64_t first_row, int64_t end);
  void (*write_weight)(Points<T> points, const Array& taps, int64_t first_row, int64_t end,
                       bool accumulate);

  static Transforms current();
};

/// A [rows, columns, window, window] weight, whose windows are contiguous, as its `taps`.
inline Array taps_of(const Array& weight) {
  return weight.view({weight.size(2) * weight.size(3), weight.size(0), weight.size(1)},
                     {weight.stride(3), weight.stride(0), weight.stride(1)});
}

/// A copy of those with contiguous columns. A row's taps stay together, so it is a plain transpose.
inline Array dense_taps(const Array& weight) {
  return contiguous(taps_of(weight).transposed(0, 1)).transposed(0, 1);
}

}  // namespace spool::kernels::winograd
