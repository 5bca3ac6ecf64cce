// A block of tiles goes to the points, through one small product per point and back, without
// leaving the core's cache.

#include <optional>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/stripes.hpp>
#include <spool/kernels/conv/winograd/transforms.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/partial_sums.hpp>
#include <vector>

namespace spool::kernels::winograd {
namespace {

// The layout of some Points, and the micro-kernel's tables for it.
template <class T>
struct Layout {
  Layout(int64_t rows, int64_t cols) : Layout(rows, cols, cols) {}
  // With room at each point for `most_cols`.
  Layout(int64_t rows, int64_t cols, int64_t most_cols)
      : cols(cols),
        row_stride(round_up(cols, lanes)),
        point_stride(odd_stride(rows * round_up(most_cols, lanes), lanes)),
        row_offsets(IndexSpace(rows, row_stride).table()),
        col_offsets(IndexSpace(cols, 1).table()) {}
  int64_t size() const { return kPoints * point_stride; }
  Points<T> at(T* data) const { return {data, point_stride, row_stride}; }

  int64_t lanes = MicroKernel<T>::current().lanes;
  int64_t cols, row_stride, point_stride;
  std::vector<int64_t> row_offsets, col_offsets;
};

// As many tiles as fit the cache, in x and in y.
template <class T>
struct Block {
  explicit Block(const ConvGeometry& g)
      : tiles(fitting(g.x[1] + g.y[1])),
        x(tiles, g.x[1], std::max(g.x[1], g.y[1])),
        y(tiles, g.y[1], std::max(g.x[1], g.y[1])) {}

  static int64_t fitting(int64_t channels) {
    constexpr int64_t kCacheBytes = int64_t{256} << 10;
    const int64_t most = kCacheBytes / (kPoints * channels * int64_t{sizeof(T)});
    return std::clamp<int64_t>(most / kRowMultiple, 1, 4) * kRowMultiple;
  }

  int64_t tiles;
  Layout<T> x, y;
};

// A [rows, cols, window, window] weight at the points.
template <class T>
struct TransformedWeight {
  explicit TransformedWeight(const Array& weight)
      : layout(weight.size(0), weight.size(1)), points(Array::empty({layout.size()}, dtype_of<T>)) {
    const Array taps = dense_taps(weight);
    parallel_evenly(weight.size(0), kPoints * layout.cols, [&](int64_t begin, int64_t end) {
      Transforms<T>::current().read_weight(layout.at(points.data<T>()).from_row(begin), taps, begin,
                                           end);
    });
  }

  // out = in * weight at point `p`, for `count` tiles.
  void multiply(int p, const T* in, const Layout<T>& in_layout, T* out, const Layout<T>& out_layout,
                int64_t count) const {
    kernel.multiply({in + p * in_layout.point_stride, in_layout.row_offsets.data(),
                     in_layout.col_offsets.data(), points.data<T>() + p * layout.point_stride,
                     layout.row_stride, out + p * out_layout.point_stride,
                     out_layout.row_offsets.data(), count, out_layout.cols, in_layout.cols});
  }

  MicroKernel<T> kernel = MicroKernel<T>::current();
  Layout<T> layout;
  Array points;
};

template <class T>
class Forward {
 public:
  Forward(const ConvGeometry& g, const Array& weight, Array bias, bool relu)
      : tiles_(g),
        block_(g),
        weight_(weight.transposed(0, 1)),
        bias_(std::move(bias)),
        relu_(relu) {}

  void operator()(const Array& y, const Array& given) const {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    const int64_t count = y.size(0) * tiles_.per_image();
    const int64_t blocks = ceil_div(count, block_.tiles);
    // A few blocks are made equal and even in number, for threads to share.
    const int64_t grain =
        is_inside_piece() || blocks > 8 ? block_.tiles : ceil_div(count, round_up(blocks, 2));
    parallel_for(count, grain, [&](int64_t first, int64_t end) {
      // Each point's result takes the place of the point before, which is still in cache.
      const Scratch<T> points(block_.x.size() + block_.x.point_stride);
      T* const x_points = &points[block_.x.point_stride];
      transforms_.read_patches(block_.x.at(x_points), x, tiles_, first, end);
      for (int p = 0; p < kPoints; ++p) {
        weight_.multiply(p, x_points, block_.x, points.data(), block_.y, end - first);
      }
      transforms_.write_tiles(block_.y.at(points.data()), y, tiles_, first, end,
                              {.bias = bias_.data<T>(), .relu = relu_});
    });
  }

 private:
  Transforms<T> transforms_ = Transforms<T>::current();
  Tiles tiles_;
  Block<T> block_;
  TransformedWeight<T> weight_;
  Array bias_;
  bool relu_;
};

template <class T>
class Backward {
 public:
  Backward(const ConvGeometry& g, const Array& weight)
      : tiles_(g), block_(g), sums_(g.x[1], g.y[1]), weight_strides_(by_tap_strides(g.weight)) {
    if (weight.defined()) weight_.emplace(weight);
  }

  void operator()(const ConvParts& grads, const Array& given) const {
    Workspace workspace;
    const Array x = workspace.channels_last(given);
    // Each task has its own sum for the weight's gradient, which is a reason to keep them few.
    const Stripes stripes({.images = grads.y.size(0),
                           .rows = tiles_.down,
                           .row_length = tiles_.across,
                           .overlap = (kPatch - 1) / tiles_.side,
                           .least = 3 * kRowMultiple,
                           .most_tasks = 16});
    const PartialSums weight(grads.weight, weight_strides_, stripes.task_count());
    stripes.run(grads.x, [&](int64_t task, int64_t begin, int64_t end) {
      propagate({grads.x, weight.part(task), grads.y}, x, begin, end);
    });
    weight.add_up();
  }

 private:
  void propagate(const ConvParts& grads, const Array& x, int64_t begin, int64_t end) const {
    const Scratch<T> x_room(block_.x.size());
    const Scratch<T> y_room(block_.y.size());
    const Scratch<T> sums(sums_.size());
    const Points<T> x_points = block_.x.at(x_room.data());
    const Points<T> y_points = block_.y.at(y_room.data());
    for (int64_t first = begin; first < end; first += block_.tiles) {
      const int64_t last = std::min(first + block_.tiles, end);
      transforms_.read_tiles(y_points, grads.y, tiles_, first, last);
      if (grads.weight.defined()) transforms_.read_patches(x_points, x, tiles_, first, last);
      // Both products at one point, while its two matrices are in the first-level cache.
      for (int p = 0; p < kPoints; ++p) {
        if (grads.weight.defined()) {
          correlate(&sums[p * sums_.point_stride], x_points.at(p), y_points.at(p), last - first,
                    first > begin);
        }
        if (!weight_) continue;
        weight_->multiply(p, y_points.data, block_.y, x_points.data, block_.x, last - first);
      }
      if (weight_) transforms_.add_to_patches(x_points, grads.x, tiles_, first, last);
    }
    if (!grads.weight.defined()) return;
    transforms_.write_weight(sums_.at(sums.data()), taps_of(grads.weight.transposed(0, 1)), 0,
                             block_.x.cols, false);
  }

  // sums = x' y, over `count` tiles.
  void correlate(T* sums, const T* x, const T* y, int64_t count, bool accumulate) const {
    kernel_.multiply({x, block_.x.col_offsets.data(), block_.x.row_offsets.data(), y,
                      block_.y.row_stride, sums, sums_.row_offsets.data(), block_.x.cols,
                      block_.y.cols, count, Epilogue<T>{.accumulate = accumulate}});
  }

  MicroKernel<T> kernel_ = MicroKernel<T>::current();
  Transforms<T> transforms_ = Transforms<T>::current();
  Tiles tiles_;
  Block<T> block_;
  Layout<T> sums_;
  Strides weight_strides_;
  std::optional<TransformedWeight<T>> weight_;
};

}  // namespace

ConvForward cached::forward(const ConvGeometry& g, const Array& weight, const Array& bias,
                            bool relu) {
  if (weight.dtype() == DType::Float64) return Forward<double>(g, weight, bias, relu);
  return Forward<float>(g, weight, bias, relu);
}

ConvBackward cached::backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  if (dtype == DType::Float64) return Backward<double>(g, weight);
  return Backward<float>(g, weight);
}

}  // namespace spool::kernels::winograd
