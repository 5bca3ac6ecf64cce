// With many channels the weight at the points is far larger than a core's cache, and must meet many
// tiles to repay each trip. So all threads take a large block of tiles through one stage after
// another. The weight goes to the points a slab of channels at a time, which bounds the memory.

#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/winograd/transforms.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>

namespace spool::kernels::winograd {
namespace {

using Span = FunctionRef<void(int64_t first, int64_t count)>;

// [points, rows, cols]
Array empty_points(int64_t rows, int64_t cols, DType dtype) {
  const int64_t line = 64 / size_of(dtype);
  const int64_t row_stride = odd_stride(cols, line);
  const int64_t point_stride = odd_stride(rows * row_stride, line);
  return Array::empty({kPoints * point_stride}, dtype)
      .view({kPoints, rows, cols}, {point_stride, row_stride, 1});
}

// A block's points and a slab's, below, are sized to stay in the last-level cache.
void for_each_block(int64_t tiles, Span visit) {
  const int64_t length = ceil_div(tiles, ceil_div(tiles, 6 * kRowMultiple));
  for (int64_t first = 0; first < tiles; first += length)
    visit(first, std::min(length, tiles - first));
}

void for_each_slab(int64_t channels, Span visit) {
  constexpr int64_t kSlab = 64;
  for (int64_t first = 0; first < channels; first += kSlab)
    visit(first, std::min(kSlab, channels - first));
}

// The transforms of a block of tiles, shared out among the threads.
template <class T>
struct Stages {
  Array read_patches(const Array& x) const { return read(transforms.read_patches, x); }
  Array read_tiles(const Array& y) const { return read(transforms.read_tiles, y); }

  void write_tiles(const Array& y, const Array& points, Epilogue<T> epilogue) const {
    for_rows(points, [&](Points<T> rows, int64_t begin, int64_t end) {
      transforms.write_tiles(rows, y, tiles, first + begin, first + end, epilogue);
    });
  }

  // Patches overlap, so a task takes a whole image, or a cache line of channels if images are few.
  void add_to_patches(const Array& x, const Array& points) const {
    const int64_t first_image = first / tiles.per_image();
    const int64_t images = ceil_div(first + count, tiles.per_image()) - first_image;
    const int64_t width = images < 4 ? 16 : x.size(1);
    const int64_t parts = ceil_div(x.size(1), width);
    parallel_for(images * parts, 1, [&](int64_t task, int64_t /*end*/) {
      const int64_t image = first_image + task / parts;
      const int64_t channel = task % parts * width;
      const int64_t begin = std::max(first, image * tiles.per_image());
      Points<T> rows = of(points).from_row(begin - first);
      rows.data += channel;
      transforms.add_to_patches(rows, borrowed(x, 1, channel, std::min(width, x.size(1) - channel)),
                                tiles, begin,
                                std::min(first + count, (image + 1) * tiles.per_image()));
    });
  }

  Array read_weight(const Array& taps) const {
    Array points = empty_points(taps.size(1), taps.size(2), dtype_of<T>);
    for_rows(points, [&](Points<T> rows, int64_t begin, int64_t end) {
      transforms.read_weight(rows, taps, begin, end);
    });
    return points;
  }

  // Blocks after the first add to it.
  void write_weight(const Array& taps, const Array& points) const {
    for_rows(points, [&](Points<T> rows, int64_t begin, int64_t end) {
      transforms.write_weight(rows, taps, begin, end, first > 0);
    });
  }

  Array read(Transforms<T>::OfTiles* transform, const Array& images) const {
    Array points = empty_points(count, images.size(1), dtype_of<T>);
    for_rows(points, [&](Points<T> rows, int64_t begin, int64_t end) {
      transform(rows, images, tiles, first + begin, first + end);
    });
    return points;
  }

  static Points<T> of(const Array& points) {
    return {points.data<T>(), points.stride(0), points.stride(1)};
  }
  static void for_rows(const Array& points, const auto& visit) {
    parallel_evenly(points.size(1), kPoints * points.size(2), [&](int64_t begin, int64_t end) {
      visit(of(points).from_row(begin), begin, end);
    });
  }

  const Tiles& tiles;
  int64_t first, count;
  Transforms<T> transforms = Transforms<T>::current();
};

// a b at each point. Mixed precision must not round them, since the transforms amplify errors.
Array multiply(const Array& a, const Array& b) {
  Array c = empty_points(a.size(1), b.size(2), a.dtype());
  const auto along = [](const Array& x, int64_t axis) {
    return IndexSpace(x.size(axis), x.stride(axis));
  };
  contract({.dtype = c.dtype(),
            .a = {a.data(), along(a, 0), along(a, 1), along(a, 2)},
            .b = {b.data(), along(b, 0), b.stride(1), b.stride(2)},
            .c = {c.data(), along(c, 0), along(c, 1), c.size(2)}});
  return c;
}

template <class T>
ConvForward forward_as(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return [tiles = Tiles(g), taps = dense_taps(weight.transposed(0, 1)), bias, relu](
             const Array& y, const Array& given) {
    const Array x = channels_last(given);
    for_each_block(y.size(0) * tiles.per_image(), [&](int64_t first, int64_t count) {
      const Stages<T> block{tiles, first, count};
      const Array patches = block.read_patches(x);
      for_each_slab(y.size(1), [&](int64_t output, int64_t outputs) {
        block.write_tiles(
            y.sliced(1, output, outputs),
            multiply(patches, block.read_weight(taps.sliced(2, output, outputs))),
            {.bias = bias.defined() ? bias.data<T>() + output : nullptr, .relu = relu});
      });
    });
  };
}

template <class T>
ConvBackward backward_as(const ConvGeometry& g, const Array& weight) {
  return [g, tiles = Tiles(g), taps = weight.defined() ? dense_taps(weight) : weight](
             const ConvParts& grads, const Array& given) {
    const Array x = grads.weight.defined() ? channels_last(given) : given;
    if (grads.x.defined()) fill(grads.x, 0);
    for_each_block(grads.y.size(0) * tiles.per_image(), [&](int64_t first, int64_t count) {
      const Stages<T> block{tiles, first, count};
      const Array of_y = block.read_tiles(grads.y);
      for_each_slab(g.x[1], [&](int64_t input, int64_t inputs) {
        if (grads.weight.defined()) {
          const Array patches = block.read_patches(x.sliced(1, input, inputs));
          block.write_weight(taps_of(grads.weight.transposed(0, 1)).sliced(1, input, inputs),
                             multiply(patches.transposed(1, 2), of_y));
        }
        if (!grads.x.defined()) return;
        block.add_to_patches(grads.x.sliced(1, input, inputs),
                             multiply(of_y, block.read_weight(taps.sliced(2, input, inputs))));
      });
    });
  };
}

}  // namespace

ConvForward staged::forward(const ConvGeometry& g, const Array& weight, const Array& bias,
                            bool relu) {
  return (weight.dtype() == DType::Float64 ? forward_as<double> : forward_as<float>)(g, weight,
                                                                                     bias, relu);
}

ConvBackward staged::backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  return (dtype == DType::Float64 ? backward_as<double> : backward_as<float>)(g, weight);
}

}  // namespace spool::kernels::winograd
