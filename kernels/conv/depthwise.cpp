#include <span>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/regions.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/partial_sums.hpp>
#include <spool/kernels/product/lookahead.hpp>
#include <spool/kernels/workspace.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/depthwise.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/norm_affine.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::depthwise {
namespace {

// So many sums at a time hide the latency of a multiply-add, and fit in the registers.
constexpr int kPixels = 8;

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

// A pixel of x meets the same gradients of y in its own gradient as in the weight's, so one trip
// over x gives both. On the way it applies the norm before the filter, and takes that norm's sums.
template <class T>
struct BothGradients {
  int64_t channels;
  AffineByColumn<T> before;
  const T *x, *weight, *grad_y;
  T* grad_x;  // May be null, and then so may the weight.
  T* grad_weight;
  T* norm_sums;  // Of the last block: plain and centered, as in ChannelSums.

  // The taps go a few at a time, whose weights and sums stay in registers.
  void add(const Block& block, int64_t at) const {
    constexpr std::array kPasses{add_taps<0>, add_taps<1>, add_taps<2>, add_taps<3>, add_taps<4>};
    int64_t done = 0;
    do {  // Once even without taps, to write the zeros.
      const int64_t left = std::ssize(block.taps) - done;
      const int64_t count = left >= 9 ? 9 : std::min<int64_t>(left, 4);
      (count == 9 ? add_taps<9> : kPasses[count])(*this, block, at, done);
      done += count;
    } while (done < std::ssize(block.taps));
  }

  // `p` is a copy, or the stores below might change it.
  template <int kTaps>
  static HWY_FLATTEN void add_taps(const BothGradients p, const Block& block, int64_t at,
                                   int64_t done) {
    constexpr int64_t kLine = 64;
    const std::span taps = block.taps.subspan(done);
    const int64_t pixels = block.count;
    Lookahead& lookahead = Lookahead::of_this_thread();
    for_lanes<T>(p.channels, [&](int64_t c, auto lanes) {
      const Affine<Vec<T>> f = p.before.at(c, lanes);
      std::array<const T*, kTaps> grads;
      std::array<Vec<T>, kTaps> factors;
      std::array<Vec<T>, kTaps> totals;
      SPOOL_UNROLL
      for (int i = 0; i < kTaps; ++i) {
        grads[i] = p.grad_y + taps[i].offset + c;
        factors[i] = p.grad_x == nullptr ? splat<T>(0)
                                         : load(p.weight + taps[i].index * p.channels + c, lanes);
        totals[i] = splat<T>(0);
      }
      Vec<T> plain = splat<T>(0);
      Vec<T> by_x = splat<T>(0);
      const Lookahead::Bytes ahead = lookahead.take(pixels * kLine);
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        if (pixel * kLine < std::ssize(ahead)) Lookahead::fetch(&ahead[pixel * kLine]);
        const int64_t place = at + block.pixels[pixel] + c;
        const Vec<T> centered = load(p.x + place, lanes) - f.center;
        const Vec<T> input = f.activated(f.output(centered));
        if (p.grad_x == nullptr) {
          SPOOL_UNROLL
          for (int i = 0; i < kTaps; ++i) {
            totals[i] = hn::MulAdd(load(grads[i] + block.windows[pixel], lanes), input, totals[i]);
          }
          continue;
        }
        Vec<T> sum = done > 0 ? load(p.grad_x + place, lanes) : splat<T>(0);
        SPOOL_UNROLL
        for (int i = 0; i < kTaps; ++i) {
          const Vec<T> grad = load(grads[i] + block.windows[pixel], lanes);
          sum = hn::MulAdd(grad, factors[i], sum);
          totals[i] = hn::MulAdd(grad, input, totals[i]);
        }
        store(sum, p.grad_x + place, lanes);
        sum = f.before_relu(sum, centered);
        plain = plain + sum;
        by_x = hn::MulAdd(sum, centered, by_x);
      }
      SPOOL_UNROLL
      for (int i = 0; i < kTaps; ++i) {
        T* total = p.grad_weight + taps[i].index * p.channels + c;
        store(load(total, lanes) + totals[i], total, lanes);
      }
      // Those of the last pass remain, in which x's gradient is complete.
      store(plain, p.norm_sums + c, lanes);
      store(by_x, p.norm_sums + p.channels + c, lanes);
    });
  }
};

// `rows` has room for a center, a scale and a shift for each channel.
template <class T>
AffineByColumn<T> affine_or_identity(const ChannelAffine* affine, T* rows, int64_t channels) {
  for (int64_t c = 0; c < channels; ++c) {
    rows[c] = affine != nullptr ? affine->center[c] : 0;
    rows[channels + c] = affine != nullptr ? affine->scale[c] : 1;
    rows[2 * channels + c] = affine != nullptr ? affine->shift[c] : 0;
  }
  return {rows, rows + channels, rows + 2 * channels, affine != nullptr && affine->relu};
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
  const Array factors = weight.defined() ? by_tap(weight) : weight;
  return [=, regions = input_regions(g)](const ConvParts& grads, const Array& given) {
    Workspace workspace;
    const int64_t channels = g.groups;
    const Array x = workspace.channels_last(given);
    const int64_t shares = share_count(grads.y, g);
    const PartialSums for_weight(grads.weight, by_tap_strides(g.weight), shares);
    std::vector<ChannelSums> for_norm(grads.norm != nullptr ? shares : 0, ChannelSums(channels));
    parallel_for(shares, 1, [&](int64_t index, int64_t /*end*/) {
      const Share share{grads.y.size(0), index, shares};
      if (!grads.weight.defined()) {
        return share.for_each_block(regions, [&](const Block& block, int64_t at) {
          filter<T>(block, grads.x.data<T>() + at, grads.y.data<T>(), channels, factors.data<T>(),
                    nullptr, false);
        });
      }
      const Scratch<T> affine(3 * channels);
      const Scratch<T> sums(2 * channels);
      const BothGradients<T> both{.channels = channels,
                                  .before = affine_or_identity(grads.norm, affine.data(), channels),
                                  .x = x.data<T>(),
                                  .weight = factors.data<T>(),
                                  .grad_y = grads.y.data<T>(),
                                  .grad_x = grads.x.data<T>(),
                                  .grad_weight = for_weight.part(index).data<T>(),
                                  .norm_sums = sums.data()};
      std::fill_n(both.grad_weight, g.weight.product(), 0);
      share.for_each_block(regions, [&](const Block& block, int64_t at) {
        both.add(block, at);
        if (grads.norm == nullptr) return;
        for (int64_t c = 0; c < channels; ++c) {
          for_norm[index].plain[c] += sums[c];
          for_norm[index].centered[c] += sums[channels + c];
        }
      });
    });
    for_weight.add_up();
    if (grads.norm != nullptr) *grads.norm_sums = merge(for_norm);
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
