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
#include <spool/kernels/partial_sums.hpp>
#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/workspace.hpp>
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
  Matrices(int64_t rows, int64_t cols) : Matrices(rows, cols, cols) {}
  // With room at each point for `most_cols`.
  Matrices(int64_t rows, int64_t cols, int64_t most_cols)
      : cols(cols),
        row_stride(round_up(cols, kLanes<T>)),
        point_stride(odd_stride(rows * round_up(most_cols, kLanes<T>), kLanes<T>)),
        row_offsets(IndexSpace(rows, row_stride).table()),
        col_offsets(IndexSpace(cols, 1).table()) {}
  int64_t size() const { return kPoints * point_stride; }

  int64_t cols, row_stride, point_stride;
  std::vector<int64_t> row_offsets, col_offsets;
};

// Walks over the tiles of a batch, and finds the pixels of each in y, or of its patch in x.
template <class T, int kSide>
class Squares {
 public:
  Squares(const Array& images, int64_t first_tile, const ConvGeometry& g)
      : height_(images.size(2)),
        width_(images.size(3)),
        channels_(images.size(1)),
        across_(ceil_div(g.y[3], kTile)),
        down_(ceil_div(g.y[2], kTile)),
        top_margin_(kSide == kPatch ? g.padding[0] : 0),
        left_margin_(kSide == kPatch ? g.padding[1] : 0),
        col_(first_tile % across_),
        row_(first_tile / across_ % down_),
        image_(images.data<T>() + first_tile / across_ / down_ * height_ * width_ * channels_) {
    IndexSpace({kSide, kSide}, {width_ * channels_, channels_}).offsets(0, kArea, offsets_);
  }

  // The next tile's pixels. Those off the image get `outside`.
  T* const* next(T* outside) {
    const int64_t top = row_ * kTile - top_margin_;
    const int64_t left = col_ * kTile - left_margin_;
    // Integers, since a corner off the image has no address. All at once, then the exceptions.
    const auto corner = reinterpret_cast<std::intptr_t>(image_) +
                        (top * width_ + left) * channels_ * int64_t{sizeof(T)};
    for (int i = 0; i < kArea; ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      pixels_[i] = reinterpret_cast<T*>(corner + offsets_[i] * int64_t{sizeof(T)});
    }
    if (top < 0 || top + kSide > height_ || left < 0 || left + kSide > width_) {
      for (int i = 0; i < kSide; ++i) {
        if (top + i < 0 || top + i >= height_) std::fill_n(pixels_ + i * kSide, kSide, outside);
        if (left + i >= 0 && left + i < width_) continue;
        for (int row = 0; row < kSide; ++row) pixels_[row * kSide + i] = outside;
      }
    }
    advance();
    return pixels_;
  }

 private:
  static constexpr int kArea = kSide * kSide;

  void advance() {
    if (++col_ < across_) return;
    col_ = 0;
    if (++row_ < down_) return;
    row_ = 0;
    image_ += height_ * width_ * channels_;
  }

  int64_t height_, width_, channels_, across_, down_, top_margin_, left_margin_, col_, row_;
  T* image_;
  int64_t offsets_[kArea];
  T* pixels_[kArea];
};

// The tiles of a batch of outputs, numbered image by image.
template <class T>
struct Tiles {
  explicit Tiles(const ConvGeometry& g)
      : geometry(g),
        across(ceil_div(g.y[3], kTile)),
        per_image(ceil_div(g.y[2], kTile) * across),
        block(block_size(g.x[1] + g.y[1])),
        x(block, g.x[1], std::max(g.x[1], g.y[1])),
        y(block, g.y[1], std::max(g.x[1], g.y[1])) {}

  static int64_t block_size(int64_t channels) {
    constexpr int64_t kCacheBytes = int64_t{256} << 10;
    const int64_t fitting = kCacheBytes / (kPoints * channels * int64_t{sizeof(T)});
    return std::clamp<int64_t>(fitting / kRowMultiple, 1, 4) * kRowMultiple;
  }

  // Transforms `count` tiles of `images` into the rows of `points`.
  template <const auto& kMatrix>
  void gather(const Array& images, int64_t first, int64_t count, T* points) const {
    const Matrices<T>& layout = kMatrix.kSize == kPatch ? x : y;
    const Scratch<T> zeros(layout.cols);
    std::fill_n(zeros.data(), layout.cols, 0);
    Squares<T, kMatrix.kSize> squares(images, first, geometry);
    for (int64_t i = 0; i < count; ++i) {
      to_points<kMatrix>(squares.next(zeros.data()), layout.cols, points + i * layout.row_stride,
                         layout.point_stride);
    }
  }

  // Transforms the rows of `points` back into `count` tiles of `images`.
  template <const auto& kMatrix, class Finish>
  void scatter(const T* points, int64_t first, int64_t count, const Array& images,
               Finish finish) const {
    const Matrices<T>& layout = kMatrix.kSize == kPatch ? x : y;
    const Scratch<T> discarded(layout.cols);
    Squares<T, kMatrix.kSize> squares(images, first, geometry);
    for (int64_t i = 0; i < count; ++i) {
      from_points<kMatrix>(points + i * layout.row_stride, layout.point_stride, layout.cols,
                           squares.next(discarded.data()), finish);
    }
  }

  ConvGeometry geometry;
  int64_t across, per_image, block;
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

  // out = in * weight at point `p`, for `count` tiles.
  void multiply(int p, const T* in, const Matrices<T>& in_layout, T* out,
                const Matrices<T>& out_layout, int64_t count) const {
    kernel.multiply({in + p * in_layout.point_stride, in_layout.row_offsets.data(),
                     in_layout.col_offsets.data(), points.data<T>() + p * layout.point_stride,
                     layout.row_stride, out + p * out_layout.point_stride,
                     out_layout.row_offsets.data(), count, out_layout.cols, in_layout.cols});
  }

  MicroKernel<T> kernel = MicroKernel<T>::current();
  Matrices<T> layout;
  Array points;
};

template <class T>
class Backward {
 public:
  Backward(const ConvGeometry& g, const Array& weight) : tiles_(g), sums_(g.x[1], g.y[1]) {
    if (weight.defined()) weight_.emplace(weight);
  }

  void operator()(const ConvParts& grads, const Array& given) const {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    // Each task has its own sum for the weight's gradient, which is a reason to keep them few.
    const Stripes stripes({.images = grads.y.size(0),
                           .rows = tiles_.per_image / tiles_.across,
                           .row_length = tiles_.across,
                           .overlap = 1,
                           .least = 3 * kRowMultiple,
                           .most_tasks = 16});
    const PartialSums weight(grads.weight, by_tap_strides(tiles_.geometry.weight),
                             stripes.task_count());
    stripes.run(grads.x, [&](int64_t task, int64_t begin, int64_t end) {
      propagate({grads.x, weight.part(task), grads.y}, x, begin, end);
    });
    weight.add_up();
  }

 private:
  void propagate(const ConvParts& grads, const Array& x, int64_t begin, int64_t end) const {
    const Scratch<T> x_points(tiles_.x.size());
    const Scratch<T> y_points(tiles_.y.size());
    const Scratch<T> sums(sums_.size());
    for (int64_t first = begin; first < end; first += tiles_.block) {
      const int64_t count = std::min(tiles_.block, end - first);
      tiles_.template gather<kOutput>(grads.y, first, count, y_points.data());
      if (grads.weight.defined()) tiles_.template gather<kInput>(x, first, count, x_points.data());
      // Both products at one point, while its two matrices are in the first-level cache.
      for (int p = 0; p < kPoints; ++p) {
        if (grads.weight.defined()) {
          correlate(p, sums.data(), x_points.data(), y_points.data(), count, first > begin);
        }
        if (weight_)
          weight_->multiply(p, y_points.data(), tiles_.y, x_points.data(), tiles_.x, count);
      }
      if (!weight_) continue;
      tiles_.template scatter<kInput>(
          x_points.data(), first, count, grads.x,
          [](Vec<T> value, T* at, int64_t /*c*/, auto lanes) { return value + load(at, lanes); });
    }
    if (!grads.weight.defined()) return;
    const Shape shape{9, tiles_.x.cols, tiles_.y.cols};
    const Array taps = grads.weight.view(shape, contiguous_strides(shape));
    for (int64_t row = 0; row < tiles_.x.cols; ++row) {
      from_points<kWeight>(
          &sums[row * sums_.row_stride], sums_.point_stride, sums_.cols,
          taps_of<T>(taps, row).data(),
          [](Vec<T> value, T* /*at*/, int64_t /*c*/, auto /*lanes*/) { return value; });
    }
  }

  // sums = x' y at point `p`, over `count` tiles.
  void correlate(int p, T* sums, const T* x, const T* y, int64_t count, bool accumulate) const {
    kernel_.multiply({x + p * tiles_.x.point_stride, tiles_.x.col_offsets.data(),
                      tiles_.x.row_offsets.data(), y + p * tiles_.y.point_stride,
                      tiles_.y.row_stride, sums + p * sums_.point_stride, sums_.row_offsets.data(),
                      tiles_.x.cols, tiles_.y.cols, count, Epilogue<T>{.accumulate = accumulate}});
  }

  MicroKernel<T> kernel_ = MicroKernel<T>::current();
  Tiles<T> tiles_;
  Matrices<T> sums_;
  std::optional<TransformedWeight<T>> weight_;
};

}  // namespace

template <class T>
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return [tiles = Tiles<T>(g), transformed = TransformedWeight<T>(weight.transposed(0, 1)), bias,
          relu](const Array& y, const Array& given) {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    const auto finish = [offsets = bias.data<T>(), relu](Vec<T> sum, T* /*at*/, int64_t c,
                                                         auto lanes) {
      if (offsets != nullptr) sum = sum + load(offsets + c, lanes);
      return relu ? rectified(sum) : sum;
    };
    parallel_for(y.size(0) * tiles.per_image, tiles.block, [&](int64_t first, int64_t end) {
      // Each point's result takes the place of the point before, which is still in cache.
      const Scratch<T> points(tiles.x.size() + tiles.x.point_stride);
      T* const x_points = &points[tiles.x.point_stride];
      tiles.template gather<kInput>(x, first, end - first, x_points);
      for (int p = 0; p < kPoints; ++p) {
        transformed.multiply(p, x_points, tiles.x, points.data(), tiles.y, end - first);
      }
      tiles.template scatter<kOutput>(points.data(), first, end - first, y, finish);
    });
  };
}

template <class T>
ConvBackward backward(const ConvGeometry& g, const Array& weight) {
  return Backward<T>(g, weight);
}

}  // namespace spool::kernels::HWY_NAMESPACE::winograd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::winograd {

bool pays_off(const ConvGeometry& g) {
  const Shape& weight = g.weight;
  const Shape& y = g.y;
  if (spatial(weight) != Dims{3, 3} || g.stride != Dims{1, 1} || g.dilation != Dims{1, 1} ||
      g.groups != 1) {
    return false;
  }
  // With few channels the transforms cost more than they save. With very many, the transformed
  // weight, four times the size, no longer fits in cache. Tiles must be many and mostly full.
  constexpr int64_t kTile = HWY_STATIC_DISPATCH(winograd::kTile);
  const int64_t tiles = ceil_div(y[2], kTile) * ceil_div(y[3], kTile);
  return std::min(weight[0], weight[1]) >= 12 && weight[0] * weight[1] <= int64_t{256} * 256 &&
         y[0] * tiles >= 24 && 2 * y[2] * y[3] >= kTile * kTile * tiles;
}

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return SPOOL_DISPATCH_REAL(weight.dtype(), winograd::forward)(g, weight, bias, relu);
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  return SPOOL_DISPATCH_REAL(dtype, winograd::backward)(g, weight);
}

}  // namespace spool::kernels::winograd
#endif
