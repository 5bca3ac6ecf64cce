#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/stripes.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <vector>

namespace spool::kernels::direct {
namespace {

Array with_padding(const Array& x, const Shape& shape, const ConvGeometry& g) {
  if (shape == x.shape()) return x;
  Array padded = Array::empty(shape, channels_last_strides(shape), x.dtype());
  for (int64_t i = 0; i < g.padding.size(); ++i) {
    const int64_t end = g.padding[i] + x.size(i + 2);
    fill(padded.sliced(i + 2, 0, g.padding[i]), 0);
    fill(padded.sliced(i + 2, end, shape[i + 2] - end), 0);
  }
  copy(interior(padded, x.shape(), g), x);
  return padded;
}

// Reorders a table so that neighbours are visited a register tile apart. Neighbouring windows
// overlap, and reading back part of a vector that was just stored stalls the processor.
void spread_out(const int64_t* table, int64_t count, int64_t* spread) {
  const int64_t step = ceil_div(count, 8);
  for (int64_t first = 0; first < step; ++first) {
    for (int64_t i = first; i < count; i += step) *spread++ = table[i];
  }
}

// Each pixel of y adds its share to the window that it came from. Unlike a convolution with the
// flipped weight, this multiplies no padding and takes any stride.
template <class T>
void scatter_windows(const Array& padded, const Array& grad_y, const Array& weight,
                     const ConvGeometry& g) {
  const MicroKernel<T> kernel = MicroKernel<T>::current();
  const Dims window = spatial(weight.shape());
  const int64_t outputs = weight.size(0) / g.groups;
  const int64_t inputs = weight.size(1);
  // One product covers a whole row of the window if that is contiguous in x.
  const int64_t run = g.groups == 1 && g.dilation.back() == 1 ? window.back() : 1;
  const int64_t runs = window.product() / run;
  const int64_t cols = run * inputs;
  const IndexSpace run_offsets(window.replaced(window.size() - 1, window.back() / run),
                               spatial_strides_times(padded, g.dilation));

  // An odd number of vectors per row spreads a panel over all cache sets.
  const int64_t width = (ceil_div(cols, kernel.lanes) | 1) * kernel.lanes;
  const Array packed = full({g.groups, runs, outputs, width}, 0, dtype_of<T>);
  const Shape split{g.groups, outputs, inputs, runs, run};
  copy(packed.view(split, {packed.stride(0), width, 1, packed.stride(1), inputs}),
       weight.view(split, contiguous_strides(split)));

  const IndexSpace origins = window_origins(padded, grad_y.shape(), g);
  std::vector<int64_t> depth(outputs);
  IndexSpace(outputs, 1).offsets(0, outputs, depth.data());

  constexpr int64_t kBlock = 8 * kRowMultiple;
  const auto scatter_block = [&](int64_t first, int64_t rows) {
    int64_t in_order[kBlock];
    int64_t y_rows[kBlock];
    int64_t x_rows[kBlock];
    IndexSpace(first + rows, grad_y.size(1)).offsets(first, rows, in_order);
    spread_out(in_order, rows, y_rows);
    origins.offsets(first, rows, in_order);
    spread_out(in_order, rows, x_rows);
    for (int64_t group = 0; group < g.groups; ++group) {
      for (int64_t i = 0; i < runs; ++i) {
        kernel.multiply({.a = grad_y.data<T>() + group * outputs,
                         .a_rows = y_rows,
                         .a_depth = depth.data(),
                         .b = packed.data<T>() + (group * runs + i) * outputs * width,
                         .b_stride = width,
                         .c = padded.data<T>() + run_offsets.offset(i) + group * inputs,
                         .c_rows = x_rows,
                         .rows = rows,
                         .cols = cols,
                         .depth = outputs,
                         .epilogue = {.accumulate = true}});
      }
    }
  };
  const int64_t rows = grad_y.size(2);
  const Stripes stripes({.images = padded.size(0),
                         .rows = rows,
                         .row_length = spatial(grad_y.shape()).product() / rows,
                         .overlap = (window[0] - 1) * g.dilation[0] / g.stride[0],
                         .least = 2 * kRowMultiple,
                         .most_tasks = 64});
  stripes.run(padded, [&](int64_t /*task*/, int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kBlock) {
      scatter_block(first, std::min(kBlock, end - first));
    }
  });
}

void input_gradient(const ConvArrays& grads, const Array& weight, const ConvGeometry& g) {
  const Shape shape = padded_shape(grads.x.shape(), weight.shape(), grads.y.shape(), g);
  const bool is_padded = shape != grads.x.shape();
  if (!is_padded && spatial(shape) == spatial(grads.y.shape()) && g.groups == 1) {
    const auto pixels = [](const Array& image) {  // Each window is one pixel.
      return image.view({image.numel() / image.size(1), image.size(1)}, {image.size(1), 1});
    };
    return matmul(pixels(grads.x), pixels(grads.y),
                  weight.view(weight.shape().slice(0, 2), {weight.size(1), 1}));
  }
  const Array padded =
      is_padded ? Array::empty(shape, channels_last_strides(shape), weight.dtype()) : grads.x;
  if (weight.dtype() == DType::Float64) {
    scatter_windows<double>(padded, grads.y, weight, g);
  } else {
    scatter_windows<float>(padded, grads.y, weight, g);
  }
  if (is_padded) copy(grads.x, interior(padded, grads.x.shape(), g));
}

void weight_gradient(const ConvArrays& grads, const Array& x, const ConvGeometry& g) {
  const Shape& shape = grads.weight.shape();
  const Array padded = with_padding(x, padded_shape(x.shape(), shape, grads.y.shape(), g), g);
  const int64_t outputs = shape[0] / g.groups;
  const int64_t inputs = shape[1];
  const int64_t taps = spatial(shape).product();
  // Channels run fastest down the rows, so that one register tile reads one cache line per pixel.
  const Array sums = Array::empty({g.groups, taps, inputs, outputs}, x.dtype());
  contract({.dtype = x.dtype(),
            .a = {.data = padded.data(),
                  .batch = {g.groups, inputs * padded.stride(1)},
                  .rows = {spatial(shape).joined({inputs}),
                           spatial_strides_times(padded, g.dilation).joined({padded.stride(1)})},
                  .depth = window_origins(padded, grads.y.shape(), g)},
            .b = {.data = grads.y.data(),
                  .batch = {g.groups, outputs},
                  .depth_stride = shape[0],
                  .col_stride = 1},
            .c = {.data = sums.data(),
                  .batch = {g.groups, sums.stride(0)},
                  .rows = {taps * inputs, outputs},
                  .cols = outputs}});
  const Shape split{g.groups, outputs, inputs, taps};
  copy(grads.weight.view(split, contiguous_strides(split)), sums.transposed(1, 3));
}

}  // namespace

void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& g) {
  const auto& [x, weight, y] = arrays;
  const Array padded = with_padding(x, padded_shape(x.shape(), weight.shape(), y.shape(), g), g);
  const int64_t outputs = weight.size(0) / g.groups;
  const IndexSpace window(weight.shape().erased(0),
                          spatial_strides_times(padded, g.dilation).inserted(0, padded.stride(1)));
  contract({.dtype = y.dtype(),
            .a = {.data = padded.data(),
                  .batch = {g.groups, weight.size(1) * padded.stride(1)},
                  .rows = window_origins(padded, y.shape(), g),
                  .depth = window},
            .b = {.data = weight.data(),
                  .batch = {g.groups, outputs * window.size()},
                  .depth_stride = 1,
                  .col_stride = window.size()},
            .c = {.data = y.data(),
                  .batch = {g.groups, outputs},
                  .rows = {y.numel() / y.size(1), y.size(1)},
                  .cols = outputs},
            .bias = bias.data(),
            .relu = relu});
}

void backward(const ConvArrays& grads, const Array& x, const Array& weight, const ConvGeometry& g) {
  if (grads.weight.defined()) weight_gradient(grads, x, g);
  if (grads.x.defined()) input_gradient(grads, weight, g);
}

}  // namespace spool::kernels::direct
