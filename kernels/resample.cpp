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
  // Each position stands for `repeat` consecutive elements.
  HWY_NOINLINE TapTable(const Taps& taps, int64_t inputs, int64_t positions, int64_t repeat)
      : outputs(positions * repeat), counts(positions) {
    for (const Tap& tap : taps) depth = std::max(depth, ++counts[tap.to]);
    sources.assign(depth * outputs, inputs * repeat);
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

  // Output `to`, where inputs and outputs are runs of `length` elements.
  HWY_INLINE void blend_runs(T* out, const T* in, int64_t to, int64_t length) const {
    const int64_t end = to + counts[to] * outputs;
    for_lanes<T>(length, [&](int64_t i, auto lanes) {
      Vec<T> sum = splat<T>(end > to ? -0.0 : 0.0);  // Adding to -0 keeps the sign of a zero.
      for (int64_t tap = to; tap < end; tap += outputs) {
        sum = hn::MulAdd(splat(weights[tap]), load(in + sources[tap] * length + i, lanes), sum);
      }
      store(sum, out + i, lanes);
    });
  }

  // All outputs, where they are single elements.
  HWY_INLINE void blend_elements(T* out, const T* in) const {
    for_lanes<T>(outputs, [&](int64_t i, auto lanes) {
      Vec<T> sum = splat<T>(-0.0);
      for (int64_t tap = i; tap < depth * outputs; tap += outputs) {
        const Vec<T> values = hn::GatherIndex(Tag<T>(), in, load(&sources[tap], lanes));
        sum = hn::MulAdd(load(&weights[tap], lanes), values, sum);
      }
      store(sum, out + i, lanes);
    });
  }

  int64_t outputs;
  int64_t depth = 0;
  std::vector<int64_t> counts;
  std::vector<hwy::MakeSigned<T>> sources;
  std::vector<T> weights;
};

}  // namespace

// Each row of y is a blend of rows of x, blended in turn along its length.
template <class T>
void resample(const Array& y, const Array& x, const Taps& vertical, const Taps& horizontal) {
  const int64_t pixel = x.is_contiguous() && y.is_contiguous() ? 1 : x.size(1);
  const bool gather = pixel < kLanes<T>;
  const TapTable<T> rows(vertical, x.size(2), y.size(2), 1);
  const TapTable<T> cols(horizontal, x.size(3), y.size(3), gather ? pixel : 1);
  const int64_t x_row = x.size(3) * pixel;
  const int64_t y_row = y.size(3) * pixel;
  const int64_t cost = x_row * rows.depth + 2 * y_row * cols.depth;
  parallel_for(y.numel() / y_row, grain_for(cost), [&](int64_t begin, int64_t end) {
    const Scratch<T> blended(x_row + 1);
    blended[x_row] = 0;
    for (int64_t row = begin; row < end; ++row) {
      const T* image = x.data<T>() + row / y.size(2) * x.size(2) * x_row;
      rows.blend_runs(blended.data(), image, row % y.size(2), x_row);
      T* out = y.data<T>() + row * y_row;
      if (gather) {
        cols.blend_elements(out, blended.data());
        continue;
      }
      for (int64_t col = 0; col < y.size(3); ++col) {
        cols.blend_runs(out + col * pixel, blended.data(), col, pixel);
      }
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
