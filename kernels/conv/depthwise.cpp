#include <span>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/regions.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/partial_sums.hpp>
#include <spool/kernels/workspace.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/depthwise.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::depthwise {
namespace {

// So many sums at a time hide the latency of a multiply-add, and fit in the registers.
constexpr int kPixels = 8;
constexpr int kTaps = 9;

// Some pixels of a region. The tables repeat the last one up to a multiple of kPixels.
struct Block {
  static constexpr int64_t kLongest = 16 * kPixels;
  std::span<const Region::Tap> taps;
  int64_t count;
  int64_t pixels[kLongest];
  int64_t windows[kLongest];
};

// One of several equal shares of every region, which together lie in the same images.
struct Share {
  int64_t images, index, count;

  template <class Visit>
  void for_each_block(const std::vector<Region>& regions, const Visit& visit) const {
    Block block;
    for (const Region& region : regions) {
      const int64_t total = images * region.pixels_per_image;
      const int64_t end = total * (index + 1) / count;
      block.taps = region.taps;
      for (int64_t first = total * index / count; first < end; first += Block::kLongest) {
        block.count = std::min(Block::kLongest, end - first);
        region.pixels.offsets(first, block.count, block.pixels);
        region.windows.offsets(first, block.count, block.windows);
        for (int64_t* table : {block.pixels, block.windows}) {
          std::fill(table + block.count, table + round_up(block.count, kPixels),
                    table[block.count - 1]);
        }
        visit(block, region.first_pixel);
      }
    }
  }
};

int64_t share_count(const Array& y, const ConvGeometry& g) {
  if (is_inside_piece()) return 1;
  constexpr int64_t kFewestPixels = 64;
  const int64_t pixels = y.numel() / y.size(1);
  const int64_t cost = y.size(1) * (spatial(g.weight).product() + 8) / 8;
  const int64_t count = pixels / std::max(kFewestPixels, 2 * grain_for(cost));
  return std::max<int64_t>(count / 2 * 2, 1);
}

// Each pixel of `to` becomes the weighted sum of its window in `from`.
template <class T>
HWY_NOINLINE HWY_FLATTEN void filter(const Block& block, T* to, const T* from, int64_t channels,
                                     const T* weight, const T* bias, bool relu) {
  const std::span taps = block.taps;
  const int64_t furthest = taps.empty() ? 0 : std::max(taps.front().offset, taps.back().offset);
  for (int64_t first = 0, count = block.count; first < count; first += kPixels) {
    int64_t windows[kPixels];
    std::copy_n(block.windows + first, kPixels, windows);
    for_lanes<T>(channels, [&](int64_t c, auto lanes) {
      Vec<T> sums[kPixels];
      for (Vec<T>& sum : sums) sum = bias != nullptr ? load(bias + c, lanes) : splat<T>(0);
      for (const Region::Tap tap : taps) {
        const Vec<T> factor = load(weight + tap.index * channels + c, lanes);
        const T* at = from + tap.offset + c;
        SPOOL_UNROLL
        for (int i = 0; i < kPixels; ++i) {
          sums[i] = hn::MulAdd(load(at + windows[i], lanes), factor, sums[i]);
        }
      }
      SPOOL_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        fetch_beyond(from + furthest + windows[i] + c);
        store_ahead(relu ? rectified(sums[i]) : sums[i], to + block.pixels[first + i] + c, lanes);
      }
    });
  }
}

// sums[tap, channel] += the sum over the pixels of their gradient times x at that tap.
template <class T>
HWY_NOINLINE HWY_FLATTEN void correlate(const Block& block, T* sums, const T* grad_y, const T* x,
                                        int64_t channels) {
  for (int64_t first = 0; first < std::ssize(block.taps); first += kTaps) {
    const int64_t count = std::min<int64_t>(kTaps, std::ssize(block.taps) - first);
    int64_t offsets[kTaps];
    for (int64_t i = 0; i < kTaps; ++i) {
      offsets[i] = block.taps[first + std::min(i, count - 1)].offset;
    }
    for_lanes<T>(channels, [&](int64_t c, auto lanes) {
      Vec<T> totals[kTaps];
      for (Vec<T>& total : totals) total = splat<T>(0);
      for (int64_t pixel = 0; pixel < block.count; ++pixel) {
        const Vec<T> grad = load(grad_y + block.pixels[pixel] + c, lanes);
        const T* window = x + block.windows[pixel] + c;
        SPOOL_UNROLL
        for (int i = 0; i < kTaps; ++i) {
          totals[i] = hn::MulAdd(load(window + offsets[i], lanes), grad, totals[i]);
        }
      }
      SPOOL_UNROLL
      for (int i = 0; i < kTaps; ++i) {
        if (i >= count) break;
        T* sum = sums + block.taps[first + i].index * channels + c;
        store(load(sum, lanes) + totals[i], sum, lanes);
      }
    });
  }
}

Array by_tap(const Array& weight) {
  return with_layout(weight, by_tap_strides(weight.shape()), weight.dtype());
}

}  // namespace

template <class T>
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return [=, regions = output_regions(g), factors = by_tap(weight)](const Array& y,
                                                                    const Array& given) {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    const int64_t shares = share_count(y, g);
    parallel_for(shares, 1, [&](int64_t index, int64_t /*end*/) {
      Share{y.size(0), index, shares}.for_each_block(regions, [&](const Block& block, int64_t at) {
        filter(block, y.data<T>() + at, x.data<T>(), g.groups, factors.data<T>(), bias.data<T>(),
               relu);
      });
    });
  };
}

template <class T>
ConvBackward backward(const ConvGeometry& g, const Array& weight) {
  return [=, in_y = output_regions(g), in_x = input_regions(g),
          factors = weight.defined() ? by_tap(weight) : weight](const ConvParts& grads,
                                                                const Array& given) {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    const T* grad_y = grads.y.data<T>();
    const int64_t shares = share_count(grads.y, g);
    const PartialSums sums(grads.weight, by_tap_strides(g.weight), shares);
    parallel_for(shares, 1, [&](int64_t index, int64_t /*end*/) {
      const Share share{grads.y.size(0), index, shares};
      if (const Array part = sums.part(index); part.defined()) {
        std::fill_n(part.data<T>(), part.numel(), 0);
        share.for_each_block(in_y, [&](const Block& block, int64_t at) {
          correlate(block, part.data<T>(), grad_y + at, x.data<T>(), g.groups);
        });
      }
      if (!grads.x.defined()) return;
      share.for_each_block(in_x, [&](const Block& block, int64_t at) {
        filter<T>(block, grads.x.data<T>() + at, grad_y, g.groups, factors.data<T>(), nullptr,
                  false);
      });
    });
    sums.add_up();
  };
}

}  // namespace spool::kernels::HWY_NAMESPACE::depthwise
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::depthwise {

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return SPOOL_DISPATCH_REAL(weight.dtype(), depthwise::forward)(g, weight, bias, relu);
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  return SPOOL_DISPATCH_REAL(dtype, depthwise::backward)(g, weight);
}

}  // namespace spool::kernels::depthwise
#endif
