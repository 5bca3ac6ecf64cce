#include <span>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/resample.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/resample.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// The taps by output, as [depth, outputs]. An output with fewer than `depth` is filled up with
// taps on the position just past the inputs.
template <class T>
struct TapTable {
  using Index = hwy::MakeSigned<T>;

  // Each position stands for `repeat` consecutive elements.
  HWY_NOINLINE TapTable(const Taps& taps, int64_t inputs, int64_t positions, int64_t repeat)
      : outputs(positions * repeat), filler(inputs * repeat), counts(positions) {
    for (const Tap& tap : taps) depth = std::max(depth, ++counts[tap.to]);
    sources.assign(depth * outputs, filler);
    weights.assign(depth * outputs, 0);
    std::ranges::fill(counts, 0);
    for (const Tap& tap : taps) {
      const int64_t first = counts[tap.to]++ * outputs + tap.to * repeat;
      for (int64_t i = 0; i < repeat; ++i) {
        sources[first + i] = tap.from * repeat + i;
        weights[first + i] = static_cast<T>(tap.weight);
      }
    }
  }

  // Looks for one vector of inputs per vector of taps, since permuting is far quicker than
  // gathering.
  HWY_NOINLINE void find_windows() {
    for (int64_t row = 0; row < depth * outputs; row += outputs) {
      for (int64_t first = row; first < row + outputs; first += kLanes<T>) {
        const std::span lanes(&sources[first], std::min(kLanes<T>, row + outputs - first));
        const Index least = std::ranges::min(lanes);
        const auto is_far = [&](Index source) {
          return source != filler && source - least >= kLanes<T>;
        };
        if (std::ranges::any_of(lanes, is_far)) return windows.clear();
        windows.push_back(least);
      }
    }
  }

  // The one input that output `to` is a copy of, or -1.
  int64_t copied_input(int64_t to) const {
    return counts[to] == 1 && weights[to] == 1 ? sources[to] : -1;
  }

  // Output `to`, where inputs and outputs are runs of `length` elements.
  HWY_INLINE void blend_runs(T* out, const T* in, int64_t to, int64_t length) const {
    const int64_t end = to + counts[to] * outputs;
    if (end == to) return void(std::fill_n(out, length, 0));
    const auto pass = [=](const auto& term) {
      for_lanes<T>(length, [=](int64_t i, auto lanes) { store(term(i, lanes), out + i, lanes); });
    };
    const T* first = in + sources[to] * length;
    const Vec<T> first_weight = splat(weights[to]);
    if (counts[to] == 1)
      pass([=](int64_t i, auto lanes) { return first_weight * load(first + i, lanes); });
    // The second tap shares the first one's pass, and any others add to that.
    for (int64_t tap = to + outputs; tap < end; tap += outputs) {
      const T* next = in + sources[tap] * length;
      const Vec<T> weight = splat(weights[tap]);
      const T* so_far = tap == to + outputs ? first : out;
      const Vec<T> scale = tap == to + outputs ? first_weight : splat<T>(1);
      pass([=](int64_t i, auto lanes) {
        return hn::MulAdd(weight, load(next + i, lanes), scale * load(so_far + i, lanes));
      });
    }
  }

  // All outputs, where they are single elements. A vector of zeros follows the inputs.
  HWY_INLINE void blend_elements(T* out, const T* in) const {
    const Tag<T> tag;
    const int64_t vectors = ceil_div(outputs, kLanes<T>);
    for_lanes<T>(outputs, [&](int64_t i, auto lanes) {
      Vec<T> sum = splat<T>(-0.0);  // Adding to -0 keeps the sign of a zero.
      for (int64_t tap = 0; tap < depth; ++tap) {
        const Vec<Index> from = load(&sources[tap * outputs + i], lanes);
        Vec<T> values;
        if (windows.empty()) {
          values = hn::GatherIndex(tag, in, from);
        } else {
          const Index start = windows[tap * vectors + i / kLanes<T>];
          const Vec<Index> within = hn::And(from - splat(start), splat<Index>(kLanes<T> - 1));
          values = hn::IfThenZeroElse(
              hn::RebindMask(tag, from == splat(filler)),
              hn::TableLookupLanes(load(in + start), hn::IndicesFromVec(tag, within)));
        }
        sum = hn::MulAdd(load(&weights[tap * outputs + i], lanes), values, sum);
      }
      store(sum, out + i, lanes);
    });
  }

  int64_t outputs;
  Index filler;
  int64_t depth = 0;
  std::vector<int64_t> counts;
  std::vector<Index> sources;
  std::vector<Index> windows;  // Where each vector of taps starts to read, if all fit a vector.
  std::vector<T> weights;
};

}  // namespace

// Each row of y is a blend of rows of x, blended in turn along its length.
template <class T>
void resample(const Array& y, const Array& x, const Taps& vertical, const Taps& horizontal) {
  const int64_t pixel = x.is_contiguous() && y.is_contiguous() ? 1 : x.size(1);
  const bool gather = pixel < kLanes<T>;
  const TapTable<T> rows(vertical, x.size(2), y.size(2), 1);
  TapTable<T> cols(horizontal, x.size(3), y.size(3), gather ? pixel : 1);
  if (gather) cols.find_windows();
  const int64_t x_row = x.size(3) * pixel;
  const int64_t y_row = y.size(3) * pixel;
  const int64_t cost = x_row * rows.depth + 2 * y_row * cols.depth;
  parallel_evenly(y.numel() / y_row, cost + 64, [&](int64_t begin, int64_t end) {
    const Scratch<T> blended(x_row + kLanes<T>);
    store(splat<T>(0), &blended[x_row]);
    const int64_t height = y.size(2);
    const T* image = x.data<T>() + begin / height * x.size(2) * x_row;
    for (int64_t row = begin, at = begin % height; row < end; ++row, ++at) {
      if (at == height) {
        at = 0;
        image += x.size(2) * x_row;
      }
      T* out = y.data<T>() + row * y_row;
      const int64_t copied = rows.copied_input(at);
      if (copied >= 0 && at > 0 && row > begin && copied == rows.copied_input(at - 1)) {
        std::copy_n(out - y_row, y_row, out);
        continue;
      }
      if (gather || copied < 0) rows.blend_runs(blended.data(), image, at, x_row);
      if (gather) {
        cols.blend_elements(out, blended.data());
        continue;
      }
      const T* in = copied < 0 ? blended.data() : image + copied * x_row;
      for (int64_t col = 0; col < y.size(3); ++col)
        cols.blend_runs(out + col * pixel, in, col, pixel);
    }
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void resample(const Array& y, const Array& x, const Taps& vertical, const Taps& horizontal) {
  if (y.numel() > 0) SPOOL_DISPATCH_REAL(x.dtype(), resample)(y, x, vertical, horizontal);
}

}  // namespace spool::kernels
#endif
