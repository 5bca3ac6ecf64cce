#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/reduce.hpp>
#include <vector>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/depthwise.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::depthwise {
namespace {

std::vector<int64_t> table_of(const IndexSpace& space) {
  std::vector<int64_t> table(space.size());
  space.offsets(0, space.size(), table.data());
  return table;
}

// Works on slabs: some channels of one image, copied with their padding into the core's cache. The
// loops over a slab then test no edge, and x may have any layout.
template <class T>
class Slabs {
 public:
  struct Slab {
    T* padded;
    int64_t image, first_channel, channels;
    int64_t y;  // The offset of its first element in y.
  };

  Slabs(const Shape& x, const Shape& weight, const Shape& y, const ConvGeometry& g)
      : channels(x[1]), x_(x), geometry_(g), shape_(padded_shape(x, weight, y, g).replaced(0, 1)) {
    constexpr int64_t kCacheElements = (int64_t{256} << 10) / sizeof(T);
    const int64_t fitting = round_up(ceil_div(kCacheElements, spatial(shape_).product()), 16);
    shape_[1] = std::min(round_up(channels, kLanes<T>), fitting);
    const Array layout = as_array(nullptr);
    origins = table_of(window_origins(layout, y.replaced(0, 1), g));
    taps = table_of({spatial(weight), spatial_strides_times(layout, g.dilation)});
  }

  // Calls `visit(slab)` for every slab, whose padding is zero unless a visit has changed it.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const int64_t per_image = ceil_div(channels, shape_[1]);
    const int64_t cost = std::ssize(origins) * std::ssize(taps) * shape_[1] / 4;
    parallel_for(x_[0] * per_image, grain_for(cost), [&](int64_t begin, int64_t end) {
      const Scratch<T> padded(shape_.product());
      clear(padded.data());
      for (int64_t i = begin; i < end; ++i) {
        const int64_t first = i % per_image * shape_[1];
        visit(Slab{padded.data(), i / per_image, first, std::min(shape_[1], channels - first),
                   i / per_image * std::ssize(origins) * channels + first});
      }
    });
  }

  void clear(T* padded) const { std::fill_n(padded, shape_.product(), 0); }
  void read(const Slab& slab, const Array& x) const { copy(inside(slab), part_of(x, slab)); }
  void write(const Slab& slab, const Array& x) const { copy(part_of(x, slab), inside(slab)); }

  // A contiguous [channels, 1, ...] weight as [taps, channels].
  Array by_tap(const Array& weight) const {
    return weight.view({std::ssize(taps), channels}, {1, std::ssize(taps)});
  }

  int64_t channels;
  std::vector<int64_t> origins;  // Of each window in a slab.
  std::vector<int64_t> taps;     // Of each element in a window.

 private:
  Array as_array(T* padded) const {
    return Array::borrow(padded, shape_, channels_last_strides(shape_), dtype_of<T>);
  }
  Array inside(const Slab& slab) const {
    return interior(as_array(slab.padded), x_, geometry_).sliced(1, 0, slab.channels);
  }
  static Array part_of(const Array& x, const Slab& slab) {
    return x.sliced(0, slab.image, 1).sliced(1, slab.first_channel, slab.channels);
  }

  Shape x_;
  const ConvGeometry& geometry_;
  Shape shape_;
};

// Calls `visit<width>(first)` on groups that cover [0, count): of kWidth, and then of one. The
// width is a constant, so that a group's vectors stay in registers.
template <int kWidth, class Visit>
HWY_INLINE void in_groups(int64_t count, const Visit& visit) {
  int64_t first = 0;
  for (; first + kWidth <= count; first += kWidth) visit.template operator()<kWidth>(first);
  for (; first < count; ++first) visit.template operator()<1>(first);
}

template <class T>
HWY_FLATTEN void filter_slab(const Slabs<T>& slabs, const typename Slabs<T>::Slab slab,
                             const T* weight, const T* bias, bool relu, T* y) {
  const int64_t stride = slabs.channels;
  in_groups<8>(std::ssize(slabs.origins), [&]<int kWidth>(int64_t pixel) {
    const int64_t* origins = &slabs.origins[pixel];
    for_lanes<T>(slab.channels, [&](int64_t c, auto lanes) {
      Vec<T> sums[kWidth];
      for (Vec<T>& sum : sums) {
        sum = bias != nullptr ? load(bias + slab.first_channel + c, lanes) : splat<T>(0);
      }
      const T* factors = weight + slab.first_channel + c;
      for (const int64_t tap : slabs.taps) {
        const Vec<T> factor = load(std::exchange(factors, factors + stride), lanes);
        SPOOL_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          sums[i] = hn::MulAdd(load(slab.padded + tap + c + origins[i]), factor, sums[i]);
        }
      }
      SPOOL_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        store(relu ? rectified(sums[i]) : sums[i], y + slab.y + (pixel + i) * stride + c, lanes);
      }
    });
  });
}

// Adds each pixel's gradient, times the weight, to its window.
template <class T>
HWY_FLATTEN void scatter_slab(const Slabs<T>& slabs, const typename Slabs<T>::Slab slab,
                              const T* weight, const T* grad_y) {
  const int64_t stride = slabs.channels;
  in_groups<8>(std::ssize(slabs.origins), [&]<int kWidth>(int64_t pixel) {
    int64_t origins[kWidth];
    std::copy_n(&slabs.origins[pixel], kWidth, origins);
    for_lanes<T>(slab.channels, [&](int64_t c, auto lanes) {
      Vec<T> grads[kWidth];
      SPOOL_UNROLL
      for (int i = 0; i < kWidth; ++i)
        grads[i] = load(grad_y + slab.y + (pixel + i) * stride + c, lanes);
      const T* factors = weight + slab.first_channel + c;
      for (const int64_t tap : slabs.taps) {
        const Vec<T> factor = load(std::exchange(factors, factors + stride), lanes);
        SPOOL_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          T* at = slab.padded + tap + c + origins[i];
          store(hn::MulAdd(grads[i], factor, load(at)), at);
        }
      }
    });
  });
}

// sums[tap, channel] = the sum over the slab's pixels of the gradient times x at that tap.
template <class T>
HWY_FLATTEN void correlate_slab(const Slabs<T>& slabs, const typename Slabs<T>::Slab slab,
                                const T* grad_y, T* sums) {
  const int64_t stride = slabs.channels;
  in_groups<9>(std::ssize(slabs.taps), [&]<int kWidth>(int64_t tap) {
    const int64_t* taps = &slabs.taps[tap];
    for_lanes<T>(slab.channels, [&](int64_t c, auto lanes) {
      Vec<T> totals[kWidth];
      for (Vec<T>& total : totals) total = splat<T>(0);
      const T* grads = grad_y + slab.y + c;
      for (const int64_t origin : slabs.origins) {
        const Vec<T> grad = load(std::exchange(grads, grads + stride), lanes);
        SPOOL_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          totals[i] = hn::MulAdd(load(slab.padded + origin + c + taps[i]), grad, totals[i]);
        }
      }
      SPOOL_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        store(totals[i], sums + (tap + i) * stride + slab.first_channel + c, lanes);
      }
    });
  });
}

}  // namespace

template <class T>
void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& g) {
  const Slabs<T> slabs(arrays.x.shape(), arrays.weight.shape(), arrays.y.shape(), g);
  const Array weight = contiguous(slabs.by_tap(arrays.weight));
  slabs.for_each([&](const auto& slab) {
    slabs.read(slab, arrays.x);
    filter_slab(slabs, slab, weight.data<T>(), bias.data<T>(), relu, arrays.y.data<T>());
  });
}

template <class T>
void backward(const ConvArrays& grads, const Array& x, const Array& weight, const ConvGeometry& g) {
  const bool for_x = grads.x.defined();
  const bool for_weight = grads.weight.defined();
  const Slabs<T> slabs((for_x ? grads.x : x).shape(), (for_x ? weight : grads.weight).shape(),
                       grads.y.shape(), g);
  const Array factors = for_x ? contiguous(slabs.by_tap(weight)) : Array();
  const Array sums =
      Array::empty({grads.y.size(0), std::ssize(slabs.taps), slabs.channels}, dtype_of<T>);
  slabs.for_each([&](const auto& slab) {
    if (for_weight) {
      if (for_x) slabs.clear(slab.padded);
      slabs.read(slab, x);
      correlate_slab(slabs, slab, grads.y.data<T>(), sums.data<T>() + slab.image * sums.stride(0));
    }
    if (for_x) {
      slabs.clear(slab.padded);
      scatter_slab(slabs, slab, factors.data<T>(), grads.y.data<T>());
      slabs.write(slab, grads.x);
    }
  });
  if (for_weight) copy(slabs.by_tap(grads.weight), reduce(Fold::Sum, sums, {0}).selected(0, 0));
}

}  // namespace spool::kernels::HWY_NAMESPACE::depthwise
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::depthwise {

void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& geometry) {
  SPOOL_DISPATCH_REAL(arrays.y.dtype(), depthwise::forward)(arrays, bias, relu, geometry);
}

void backward(const ConvArrays& grads, const Array& x, const Array& weight,
              const ConvGeometry& geometry) {
  SPOOL_DISPATCH_REAL(grads.y.dtype(), depthwise::backward)(grads, x, weight, geometry);
}

}  // namespace spool::kernels::depthwise
#endif
