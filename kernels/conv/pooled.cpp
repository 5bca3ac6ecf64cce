// Each pixel of the pooled gradient belongs to one window, which differs from channel to channel.
// So one channel goes at a time, and vectors run along the lines of the window.

#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/micro_kernel.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/pooled.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::pooled {
namespace {

// So many sums hide the latency of a multiply-add, and twice as many fit in the registers.
constexpr int kVectorsAtOnce = 5;

// Some pooled pixels of one channel of one image.
template <class T>
struct Maxima {
  const T* grad;
  const hwy::MakeSigned<T>* positions;
  int64_t count, stride;
  const T* x;
  const int64_t* origins;  // Of each position's window in x.
};

// Adds up each maximum's gradient times the vectors at `offsets` in its window.
template <int kVectors, class D, class T>
HWY_NOINLINE void correlate(T* sums, const Maxima<T>& maxima, const int64_t* offsets) {
  const D lanes;
  hn::Vec<D> totals[kVectors];
  const T* x[kVectors];
  SPOOL_UNROLL
  for (int j = 0; j < kVectors; ++j) {
    totals[j] = hn::Zero(lanes);
    x[j] = maxima.x + offsets[j];
  }
  for (int64_t i = 0; i < maxima.count * maxima.stride; i += maxima.stride) {
    const int64_t origin = maxima.origins[maxima.positions[i]];
    const hn::Vec<D> grad = hn::Set(lanes, maxima.grad[i]);
    SPOOL_UNROLL
    for (int j = 0; j < kVectors; ++j) {
      totals[j] = hn::MulAdd(hn::LoadU(lanes, x[j] + origin), grad, totals[j]);
    }
  }
  SPOOL_UNROLL
  for (int j = 0; j < kVectors; ++j, sums += kLanes<T>) {
    hn::StoreU(hn::LoadU(lanes, sums) + totals[j], lanes, sums);
  }
}

// The sums for a weight's gradient: for each output channel, each line of its filter in whole
// vectors. Lanes past the end of a line, and vectors past the last, hold sums that nobody reads.
template <class T>
class Sums {
 public:
  Sums(const ConvGeometry& g, const Array& x, Workspace& workspace)
      : x_(x),
        line_(g.weight.back() * g.weight[1]),
        origins_(window_origins(borrowed(x, 0, 0, 1), g).table()) {
    const int64_t last = g.stride.size() - 1;
    offsets_ = IndexSpace(spatial(g.weight).replaced(last, ceil_div(line_, kLanes<T>)),
                          spatial_strides_times(x, g.dilation).replaced(last, kLanes<T>))
                   .table();
    offsets_.resize(round_up(std::ssize(offsets_), kVectorsAtOnce));
    sums_ = workspace.empty({g.weight[0], std::ssize(offsets_) * kLanes<T>}, dtype_of<T>);
    fill(sums_, 0);
  }

  void add(const Array& grad, const Array& positions, int64_t first_channel, int64_t end) const {
    constexpr int64_t kMostPixels = 256;  // Whose windows stay in cache for all channels.
    const int64_t channels = grad.size(1);
    const int64_t pixels = spatial(grad.shape()).product();
    for (int64_t image = 0; image < x_.size(0); ++image) {
      for (int64_t first = 0; first < pixels; first += kMostPixels) {
        const int64_t at = (image * pixels + first) * channels;
        add({grad.data<T>() + at, positions.data<hwy::MakeSigned<T>>() + at,
             std::min(kMostPixels, pixels - first), channels, x_.data<T>() + image * x_.stride(0),
             origins_.data()},
            first_channel, end);
      }
    }
  }

  void copy_to(const Array& by_tap) const {
    const Shape shape{by_tap.numel() / by_tap.size(0) / line_, line_, by_tap.size(0)};
    copy(by_tap.view(shape, contiguous_strides(shape)),
         sums_.view(shape, {round_up(line_, kLanes<T>), 1, sums_.stride(0)}));
  }

 private:
  void add(const Maxima<T>& of_channel_zero, int64_t first_channel, int64_t end) const {
    // Half a vector crosses fewer cache lines.
    using Half = hn::CappedTag<T, std::max<int64_t>(kLanes<T> / 2, 1)>;
    const bool is_short = 2 * line_ <= kLanes<T>;
    for (int64_t vector = 0, count = 0; vector < std::ssize(offsets_); vector += count) {
      const bool twice = !is_short && vector + kVectorsAtOnce < std::ssize(offsets_);
      const auto add_channel = is_short ? correlate<kVectorsAtOnce, Half, T>
                               : twice  ? correlate<2 * kVectorsAtOnce, Tag<T>, T>
                                        : correlate<kVectorsAtOnce, Tag<T>, T>;
      count = twice ? 2 * kVectorsAtOnce : kVectorsAtOnce;
      for (int64_t c = first_channel; c < end; ++c) {
        Maxima<T> maxima = of_channel_zero;
        maxima.grad += c;
        maxima.positions += c;
        add_channel(sums_.data<T>() + c * sums_.stride(0) + vector * kLanes<T>, maxima,
                    &offsets_[vector]);
      }
    }
  }

  const Array& x_;
  int64_t line_;
  std::vector<int64_t> origins_, offsets_;
  Array sums_;
};

}  // namespace

template <class T>
void weight_gradient(const ConvParts& grads, const Array& positions, const Array& given,
                     const ConvGeometry& g) {
  Workspace workspace;
  const Array x = padded_copy(given, g, workspace);
  const Sums<T> sums(g, x, workspace);
  const int64_t channels = g.weight[0];
  const int64_t cost = grads.y.numel() / channels * (g.weight.product() / channels) / 4;
  const int64_t grain = std::max(grain_for(cost), std::min<int64_t>(ceil_div(channels, 2), 8));
  parallel_for(channels, is_inside_piece() ? channels : grain,
               [&](int64_t begin, int64_t end) { sums.add(grads.y, positions, begin, end); });
  sums.copy_to(grads.weight);
}

}  // namespace spool::kernels::HWY_NAMESPACE::pooled
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::pooled {

bool pays_off(const ConvGeometry& g, const PoolWindows& pool, DType dtype) {
  if (g.groups > 1 || g.dilation.back() > 1 || winograd::pays_off(g)) return false;
  for (const PoolAxis& axis : pool) {
    // A window that holds only padding has no position.
    if (std::ranges::contains(axis.windows, 0, &PoolAxis::Window::count)) return false;
  }
  const int64_t lanes = lanes_of(dtype);
  const int64_t taps = spatial(g.weight).product();
  const int64_t vectors = taps / g.weight.back() * ceil_div(g.weight.back() * g.weight[1], lanes);
  // Both count multiply-adds of vectors. Here each takes an unaligned load, which slows it.
  const int64_t here = pooled_shape(g.y, pool).product() *
                       round_up(vectors, HWY_STATIC_DISPATCH(pooled::kVectorsAtOnce));
  const int64_t as_product = g.y.erased(1).product() * taps * g.weight[1] * ceil_div(g.y[1], lanes);
  return 5 * here <= 2 * as_product;
}

void weight_gradient(const ConvParts& grads, const Array& positions, const Array& x,
                     const ConvGeometry& g) {
  SPOOL_DISPATCH_REAL(x.dtype(), pooled::weight_gradient)(grads, positions, x, g);
}

}  // namespace spool::kernels::pooled
#endif
