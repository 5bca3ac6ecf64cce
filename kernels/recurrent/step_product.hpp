#pragma once

#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/product/pairs.hpp>
#include <spool/kernels/product/tile_product.hpp>

namespace spool::kernels {

struct Range {
  int64_t first, last;
  int64_t size() const { return last - first; }
};

/// The product that a recurrent layer repeats at every step, c = a [W0 W1 ...], with one row per
/// sample and one column per unit in each W. The weights are packed once.
template <class T>
class StepProduct {
 public:
  struct Layout {
    int64_t steps, samples, a_stride, c_stride;
  };

  /// `matrices` is [count, depth, units].
  StepProduct(const Array& matrices, const Layout& layout)
      : layout_(layout),
        count_(matrices.size(0)),
        units_(matrices.size(2)),
        pairs_(matrices.size(1) % 2 == 0 && pairs_gain(matrices, layout)),
        depth_(pairs_ ? matrices.size(1) / 2 : matrices.size(1)),
        width_(
            std::min(layout.samples == 1 ? kLoneRowWidth<T> : MicroKernel<T>::current().panel_width,
                     round_up(units_, MicroKernel<T>::current().lanes))),
        panels_(ceil_div(units_, width_)),
        packed_(Array::empty({count_, panels_, depth_, width_}, dtype_of<T>)),
        product_({layout.samples, pairs_ ? depth_ : layout.a_stride}, {depth_, 1}, layout.c_stride,
                 pairs_) {
    Workspace workspace;
    pack(pairs_ ? paired(matrices, 1, workspace) : matrices);
  }

  /// Ranges of units must start at a multiple of this.
  int64_t width() const { return width_; }

  /// Computes those rows of c, in those columns of each matrix, on the calling thread. Odd turns
  /// go through the weights backwards, so each starts with those that are still in the cache.
  void operator()(T* c, const T* a, Range samples, Range units, Epilogue<T> epilogue,
                  int64_t turn) const {
    a += samples.first * layout_.a_stride;
    c += samples.first * layout_.c_stride;
    const Scratch<T> rows(pairs_ ? samples.size() * depth_ : 0);
    if constexpr (std::is_same_v<T, float>) {
      if (pairs_) {
        pair_plane(Plane::of(rows.data(), depth_), Plane::of(a, layout_.a_stride), a + depth_,
                   samples.size(), depth_);
      }
    }
    const T* const bias = epilogue.bias;
    const int64_t panels = ceil_div(units.size(), width_);
    for (int64_t i = 0; i < count_ * panels; ++i) {
      const int64_t index = turn % 2 == 0 ? i : count_ * panels - 1 - i;
      const int64_t matrix = index / panels;
      const int64_t unit = units.first + index % panels * width_;
      const int64_t col = matrix * units_ + unit;
      if (bias != nullptr) epilogue.bias = bias + col;
      product_(c + col, pairs_ ? rows.data() : a, panel(matrix, unit), width_,
               {samples.size(), std::min(width_, units.last - unit), depth_}, epilogue);
    }
  }

 private:
  static bool pairs_gain(const Array& matrices, const Layout& layout) {
    const int64_t rows = layout.steps * layout.samples;
    return pairs_pay_off(dtype_of<T>, rows * matrices.numel(),
                         rows * matrices.size(1) + matrices.numel());
  }

  void pack(const Array& matrices) const {
    parallel_for(panels_ * count_, grain_for(depth_ * width_), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t unit = i / count_ * width_;
        const T* from =
            matrices.data<T>() + i % count_ * matrices.stride(0) + unit * matrices.stride(2);
        copy_plane(Plane::of(panel(i % count_, unit), width_),
                   Plane::of(from, matrices.stride(1), matrices.stride(2)), depth_,
                   std::min(width_, units_ - unit));
      }
    });
  }

  T* panel(int64_t matrix, int64_t unit) const {
    return packed_.data<T>() + (matrix * panels_ + unit / width_) * depth_ * width_;
  }

  Layout layout_;
  int64_t count_, units_;
  bool pairs_;
  int64_t depth_, width_, panels_;
  Array packed_;
  TileProduct<T> product_;
};

}  // namespace spool::kernels
