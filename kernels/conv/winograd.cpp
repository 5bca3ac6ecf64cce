// A block of tiles goes to the 36 points, through one small product per point and back, without
// leaving the core's cache. Backward is the exact adjoint, so both gradients share the transform
// of the output's gradient.

#include <optional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/stripes.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/reduce.hpp>
#include <vector>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/winograd.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/winograd_transforms.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::winograd {
namespace {

// The layout of one matrix per point, with rows padded to whole vectors.
template <class T>
struct Matrices {
  Matrices(int64_t rows, int64_t cols)
      : cols(cols),
        row_stride(round_up(cols, kLanes<T>)),
        // The odd vector keeps the 36 points of one element in different cache sets.
        point_stride((rows * row_stride / kLanes<T> | 1) * kLanes<T>),
        row_offsets(rows),
        col_offsets(cols) {
    IndexSpace(rows, row_stride).offsets(0, rows, row_offsets.data());
    IndexSpace(cols, 1).offsets(0, cols, col_offsets.data());
  }
  int64_t size() const { return kPoints * point_stride; }

  int64_t cols, row_stride, point_stride;
  std::vector<int64_t> row_offsets, col_offsets;
};

// The tiles of a batch of outputs, numbered image by image.
template <class T>
struct Tiles {
  Tiles(const Shape& y, int64_t inputs, const ConvGeometry& g)
      : across(ceil_div(y[3], kTile)),
        per_image(ceil_div(y[2], kTile) * across),
        block(block_size(inputs + y[1])),
        padding(g.padding),
        x(block, inputs),
        y(block, y[1]) {}

  static int64_t block_size(int64_t channels) {
    constexpr int64_t kCacheBytes = int64_t{256} << 10;
    const int64_t fitting = kCacheBytes / (kPoints * channels * int64_t{sizeof(T)});
    return std::clamp<int64_t>(fitting / kRowMultiple, 1, 4) * kRowMultiple;
  }

  // Points to the pixels of `tile` in y, or of its patch in x. Those off the image get `outside`.
  template <int kSide>
  std::array<T*, std::size_t{kSide} * kSide> pixels(const Array& image, int64_t tile,
                                                    T* outside) const {
    const int64_t top = tile % per_image / across * kTile - (kSide == kPatch ? padding[0] : 0);
    const int64_t left = tile % across * kTile - (kSide == kPatch ? padding[1] : 0);
    const int64_t height = image.size(2);
    const int64_t width = image.size(3);
    T* const first = image.data<T>() + tile / per_image * height * width * image.size(1);
    std::array<T*, std::size_t{kSide} * kSide> found;
    T** next = found.data();
    for (int64_t row = top; row < top + kSide; ++row) {
      for (int64_t col = left; col < left + kSide; ++col) {
        const bool inside = row >= 0 && row < height && col >= 0 && col < width;
        *next++ = inside ? first + (row * width + col) * image.size(1) : outside;
      }
    }
    return found;
  }

  // Transforms `count` tiles of `image` into the rows of `points`.
  template <const auto& kMatrix>
  void gather(const Array& image, int64_t first, int64_t count, T* points) const {
    const Matrices<T>& layout = kMatrix.kSize == kPatch ? x : y;
    const Scratch<T> zeros(layout.cols);
    std::fill_n(zeros.data(), layout.cols, 0);
    for (int64_t i = 0; i < count; ++i) {
      to_points<kMatrix>(pixels<kMatrix.kSize>(image, first + i, zeros.data()).data(), layout.cols,
                         points + i * layout.row_stride, layout.point_stride);
    }
  }

  // Transforms the rows of `points` back into `count` tiles of `image`.
  template <const auto& kMatrix, class Finish>
  void scatter(const T* points, int64_t first, int64_t count, const Array& image,
               Finish finish) const {
    const Matrices<T>& layout = kMatrix.kSize == kPatch ? x : y;
    const Scratch<T> discarded(layout.cols);
    for (int64_t i = 0; i < count; ++i) {
      from_points<kMatrix>(points + i * layout.row_stride, layout.point_stride, layout.cols,
                           pixels<kMatrix.kSize>(image, first + i, discarded.data()).data(),
                           finish);
    }
  }

  int64_t across, per_image, block;
  Dims padding;
  Matrices<T> x, y;  // Of one block: [tiles, channels].
};

// The nine taps of row `row` in a [9, rows, cols] array.
template <class T>
std::array<T*, 9> taps_of(const Array& taps, int64_t row) {
  std::array<T*, 9> found;
  for (int i = 0; i < 9; ++i) found[i] = taps.data<T>() + i * taps.stride(0) + row * taps.stride(1);
  return found;
}

// A [rows, cols, 3, 3] weight at the 36 points.
template <class T>
struct TransformedWeight {
  explicit TransformedWeight(const Array& weight)
      : layout(weight.size(0), weight.size(1)), points(Array::empty({layout.size()}, dtype_of<T>)) {
    const Array taps = contiguous(
        weight.view({9, weight.size(0), weight.size(1)}, {1, weight.stride(0), weight.stride(1)}));
    parallel_for(weight.size(0), grain_for(kPoints * layout.cols), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        to_points<kWeight>(taps_of<T>(taps, row).data(), layout.cols,
                           points.data<T>() + row * layout.row_stride, layout.point_stride);
      }
    });
  }

  // At each point, out = in * weight, for `count` tiles.
  void multiply(const T* in, const Matrices<T>& in_layout, T* out, const Matrices<T>& out_layout,
                int64_t count) const {
    for (int p = 0; p < kPoints; ++p) {
      kernel.multiply({in + p * in_layout.point_stride, in_layout.row_offsets.data(),
                       in_layout.col_offsets.data(), points.data<T>() + p * layout.point_stride,
                       layout.row_stride, out + p * out_layout.point_stride,
                       out_layout.row_offsets.data(), count, out_layout.cols, in_layout.cols});
    }
  }

  MicroKernel<T> kernel = MicroKernel<T>::current();
  Matrices<T> layout;
  Array points;
};

}  // namespace

template <class T>
void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& g) {
  const Tiles<T> tiles(arrays.y.shape(), arrays.x.size(1), g);
  const TransformedWeight<T> weight(arrays.weight.transposed(0, 1));
  const auto finish = [offsets = bias.data<T>(), relu](Vec<T> y, T* /*at*/, int64_t c, auto lanes) {
    if (offsets != nullptr) y = y + load(offsets + c, lanes);
    return relu ? rectified(y) : y;
  };
  parallel_for(arrays.y.size(0) * tiles.per_image, tiles.block, [&](int64_t first, int64_t end) {
    const Scratch<T> x(tiles.x.size());
    const Scratch<T> y(tiles.y.size());
    tiles.template gather<kInput>(arrays.x, first, end - first, x.data());
    weight.multiply(x.data(), tiles.x, y.data(), tiles.y, end - first);
    tiles.template scatter<kOutput>(y.data(), first, end - first, arrays.y, finish);
  });
}

template <class T>
void backward(const ConvArrays& grads, const Array& x, const Array& weight, const ConvGeometry& g) {
  const int64_t outputs = grads.y.size(1);
  const int64_t inputs = (grads.x.defined() ? grads.x : x).size(1);
  const Tiles<T> tiles(grads.y.shape(), inputs, g);
  const MicroKernel<T> kernel = MicroKernel<T>::current();
  const Matrices<T> sums_layout(inputs, outputs);
  std::optional<TransformedWeight<T>> transformed;
  if (grads.x.defined()) transformed.emplace(weight);

  // Each task has its own sum for the weight's gradient, which is a reason to keep them few.
  const Stripes stripes({.images = grads.y.size(0),
                         .rows = tiles.per_image / tiles.across,
                         .row_length = tiles.across,
                         .overlap = 1,
                         .least = 3 * kRowMultiple,
                         .most_tasks = 16});
  const Array partials = Array::empty(
      {grads.weight.defined() ? stripes.task_count() : 0, 9, inputs, outputs}, dtype_of<T>);
  const auto assign = [](Vec<T> value, T* /*at*/, int64_t /*c*/, auto /*lanes*/) { return value; };
  const auto add = [](Vec<T> value, T* at, int64_t /*c*/, auto lanes) {
    return value + load(at, lanes);
  };

  stripes.run(grads.x, [&](int64_t task, int64_t begin, int64_t end) {
    const Scratch<T> x_points(tiles.x.size());
    const Scratch<T> y_points(tiles.y.size());
    const Scratch<T> sums(sums_layout.size());
    for (int64_t first = begin; first < end; first += tiles.block) {
      const int64_t count = std::min(tiles.block, end - first);
      tiles.template gather<kOutput>(grads.y, first, count, y_points.data());
      if (grads.weight.defined()) {
        tiles.template gather<kInput>(x, first, count, x_points.data());
        for (int p = 0; p < kPoints; ++p) {
          kernel.multiply({&x_points[p * tiles.x.point_stride], tiles.x.col_offsets.data(),
                           tiles.x.row_offsets.data(), &y_points[p * tiles.y.point_stride],
                           tiles.y.row_stride, &sums[p * sums_layout.point_stride],
                           sums_layout.row_offsets.data(), inputs, outputs, count,
                           Epilogue<T>{.accumulate = first > begin}});
        }
      }
      if (transformed) {
        transformed->multiply(y_points.data(), tiles.y, x_points.data(), tiles.x, count);
        tiles.template scatter<kInput>(x_points.data(), first, count, grads.x, add);
      }
    }
    if (!grads.weight.defined()) return;
    const Array taps = partials.selected(0, task);
    for (int64_t row = 0; row < inputs; ++row) {
      from_points<kWeight>(&sums[row * sums_layout.row_stride], sums_layout.point_stride, outputs,
                           taps_of<T>(taps, row).data(), assign);
    }
  });
  if (!grads.weight.defined()) return;
  copy(grads.weight.view({9, inputs, outputs}, {1, 9, 9 * inputs}),
       reduce(Fold::Sum, partials, {0}).selected(0, 0));
}

}  // namespace spool::kernels::HWY_NAMESPACE::winograd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::winograd {

bool pays_off(const Shape& weight, const Shape& y, const ConvGeometry& g) {
  if (spatial(weight) != Dims{3, 3} || g.stride != Dims{1, 1} || g.dilation != Dims{1, 1} ||
      g.groups != 1) {
    return false;
  }
  // With few channels the transforms cost more than they save. With very many, the transformed
  // weight, four times the size, no longer fits in cache. Tiles must be many and mostly full.
  const int64_t tiles = ceil_div(y[2], 4) * ceil_div(y[3], 4);
  return std::min(weight[0], weight[1]) >= 12 && weight[0] * weight[1] <= int64_t{256} * 256 &&
         y[0] * tiles >= 24 && 2 * y[2] * y[3] >= 16 * tiles;
}

void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& geometry) {
  SPOOL_DISPATCH_REAL(arrays.y.dtype(), winograd::forward)(arrays, bias, relu, geometry);
}

void backward(const ConvArrays& grads, const Array& x, const Array& weight,
              const ConvGeometry& geometry) {
  SPOOL_DISPATCH_REAL(grads.y.dtype(), winograd::backward)(grads, x, weight, geometry);
}

}  // namespace spool::kernels::winograd
#endif
