#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/stripes.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/product/pairs.hpp>
#include <spool/kernels/product/sparse.hpp>
#include <spool/kernels/workspace.hpp>
#include <vector>

namespace spool::kernels::direct {
namespace {

Array with_padding(const Array& x, const ConvGeometry& g, Workspace& workspace) {
  return spatial(padded_shape(g)) == spatial(x.shape()) ? x : padded_copy(x, g, workspace);
}

// Whether mixed precision gains, when it has to pair `elements` of the images.
bool pairs_gain(const ConvGeometry& g, DType dtype, int64_t elements) {
  return g.groups == 1 && pairs_pay_off(dtype, g.y.product() * (g.weight.product() / g.weight[0]),
                                        elements + g.weight.product());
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
class WindowScatter {
 public:
  WindowScatter(const ConvGeometry& g, const Array& given)
      : pairs_(pairs_gain(g, dtype_of<T>, g.y.product())),
        kernel_(MicroKernel<T>::current(pairs_)),
        g_(g),
        // One product covers a whole row of the window if that is contiguous in x.
        run_(g.groups == 1 && g.dilation.back() == 1 ? g.weight.back() : 1),
        runs_(spatial(g.weight).product() / run_),
        depth_(IndexSpace(pairs_ ? paired_size(g.weight[0]) : g.weight[0] / g.groups, 1).table()) {
    Workspace workspace;
    const Array weight = pairs_ ? contiguous(paired(given, 0, workspace)) : given;
    const int64_t outputs = std::ssize(depth_);
    const int64_t inputs = g.weight[1];
    const int64_t width = odd_stride(run_ * inputs, kernel_.lanes);
    packed_ = full({g.groups, runs_, outputs, width}, 0, dtype_of<T>);
    const Shape split{g.groups, outputs, inputs, runs_, run_};
    copy(packed_.view(split, {packed_.stride(0), width, 1, packed_.stride(1), inputs}),
         weight.view(split, contiguous_strides(split)));
  }

  void operator()(const Array& grad_x, const Array& given) const {
    Workspace workspace;
    const Array grad_y = pairs_ ? workspace.channels_last(paired(given, 1, workspace)) : given;
    const Shape shape = padded_shape(g_).replaced(0, grad_x.size(0));
    const bool is_padded = shape != grad_x.shape();
    const Array padded = is_padded ? workspace.images(shape, dtype_of<T>) : grad_x;
    const Stripes stripes({.images = padded.size(0),
                           .rows = g_.y[2],
                           .row_length = spatial(g_.y).product() / g_.y[2],
                           .overlap = (g_.weight[2] - 1) * g_.dilation[0] / g_.stride[0],
                           .least = 2 * kRowMultiple,
                           .most_tasks = 64});
    const MicroKernel<T> kernel =
        pairs_
            ? kernel_
            : kernel_for_values(grad_y.data<T>(), {grad_y.numel() / grad_y.size(1), grad_y.size(1)},
                                {std::ssize(depth_), 1}, run_ * g_.weight[1]);
    stripes.run(padded, [&](int64_t /*task*/, int64_t begin, int64_t end) {
      scatter(kernel, padded, grad_y, begin, end);
    });
    if (is_padded) copy(grad_x, interior(padded, g_));
  }

 private:
  void scatter(const MicroKernel<T>& kernel, const Array& padded, const Array& grad_y,
               int64_t begin, int64_t end) const {
    constexpr int64_t kBlock = 8 * kRowMultiple;
    const IndexSpace origins = window_origins(padded, g_);
    const IndexSpace run_offsets(
        spatial(g_.weight.replaced(g_.weight.size() - 1, g_.weight.back() / run_)),
        spatial_strides_times(padded, g_.dilation));
    for (int64_t first = begin; first < end; first += kBlock) {
      const int64_t rows = std::min(kBlock, end - first);
      int64_t in_order[kBlock];
      int64_t y_rows[kBlock];
      int64_t x_rows[kBlock];
      IndexSpace(end, grad_y.size(1)).offsets(first, rows, in_order);
      spread_out(in_order, rows, y_rows);
      origins.offsets(first, rows, in_order);
      spread_out(in_order, rows, x_rows);
      for (int64_t group = 0; group < g_.groups; ++group) {
        for (int64_t i = 0; i < runs_; ++i) {
          kernel.multiply({.a = grad_y.data<T>() + group * std::ssize(depth_),
                           .a_rows = y_rows,
                           .a_depth = depth_.data(),
                           .b = packed_.data<T>() + (group * runs_ + i) * packed_.stride(1),
                           .b_stride = packed_.stride(2),
                           .c = padded.data<T>() + run_offsets.offset(i) + group * g_.weight[1],
                           .c_rows = x_rows,
                           .rows = rows,
                           .cols = run_ * g_.weight[1],
                           .depth = std::ssize(depth_),
                           .epilogue = {.accumulate = true}});
        }
      }
    }
  }

  bool pairs_;
  MicroKernel<T> kernel_;
  ConvGeometry g_;
  int64_t run_, runs_;
  std::vector<int64_t> depth_;
  Array packed_;  // [groups, runs, outputs, run * inputs and some padding].
};

void weight_gradient(const ConvParts& grads, const Array& x, const ConvGeometry& g) {
  Workspace workspace;
  // The sum runs over images too, so they can be paired without disturbing the windows.
  const bool pairs = x.size(0) > 1 && pairs_gain(g, x.dtype(), g.x.product() + g.y.product());
  const Array padded = with_padding(pairs ? paired(x, 0, workspace) : x, g, workspace);
  const int64_t outputs = g.weight[0] / g.groups;
  const int64_t inputs = g.weight[1];
  // Channels run fastest down the rows, so that one register tile reads one cache line per pixel.
  const IndexSpace rows(spatial(g.weight).joined({inputs}),
                        spatial_strides_times(padded, g.dilation).joined({padded.stride(1)}));
  contract({.dtype = x.dtype(),
            .a = {.data = padded.data(),
                  .batch = {g.groups, inputs * padded.stride(1)},
                  .rows = rows,
                  .depth = window_origins(padded, g)},
            .b = {.data = grads.y.data(),
                  .batch = {g.groups, outputs},
                  .depth_stride = g.weight[0],
                  .col_stride = 1},
            .c = {.data = grads.weight.data(),
                  .batch = {g.groups, outputs},
                  .rows = {rows.size(), g.weight[0]},
                  .cols = outputs},
            .unpaired_depth = pairs ? grads.y.numel() / g.weight[0] : 0});
}

}  // namespace

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  const bool pairs = g.x[1] > 1 && pairs_gain(g, weight.dtype(), g.x.product());
  // With the depth in the order of x's memory, a product touches fewer cache lines, may load two
  // elements at once, and can skip zeros. It takes some pixels to repay rearranging the weight:
  // fewer if loads limit the product, as with few outputs or with vectors narrower than AVX-512's.
  const int64_t outputs = g.weight[0] / g.groups;
  const bool is_narrow = std::min(outputs, MicroKernel<float>::current().panel_width) <= 16;
  const bool by_tap = !pairs && g.y.product() >= (is_narrow ? 256 : 1024) * g.y[1];
  const Array arranged =
      by_tap ? with_layout(weight, by_tap_strides(g.weight), weight.dtype()) : weight;
  return [=](const Array& y, const Array& x) {
    Workspace workspace;
    const Array padded = with_padding(pairs ? paired(x, 1, workspace) : x, g, workspace);
    const int64_t depth = arranged.numel() / arranged.size(0);
    const int64_t channel_axis = by_tap ? g.stride.size() : 0;
    const IndexSpace window(
        spatial(g.weight).inserted(channel_axis, padded.size(1) / g.groups),
        spatial_strides_times(padded, g.dilation).inserted(channel_axis, padded.stride(1)));
    const int64_t output_stride = by_tap ? 1 : depth;
    contract({.dtype = y.dtype(),
              .a = {.data = padded.data(),
                    .batch = {g.groups, arranged.size(1) * padded.stride(1)},
                    .rows = window_origins(padded, g),
                    .depth = window},
              .b = {.data = arranged.data(),
                    .batch = {g.groups, outputs * output_stride},
                    .depth_stride = by_tap ? arranged.size(0) : 1,
                    .col_stride = output_stride},
              .c = {.data = y.data(),
                    .batch = {g.groups, outputs},
                    .rows = {y.numel() / y.size(1), y.size(1)},
                    .cols = outputs},
              .bias = bias.data(),
              .relu = relu,
              .unpaired_depth = pairs ? depth : 0});
  };
}

InputGradient input_gradient(const ConvGeometry& g, const Array& weight) {
  if (!weight.defined()) return nullptr;
  if (g.groups == 1 && padded_shape(g) == g.x && spatial(g.x) == spatial(g.y)) {
    // Each window is one pixel.
    return [matrix = weight.view({g.weight[0], g.weight[1]}, {g.weight[1], 1})](
               const Array& grad_x, const Array& grad_y) {
      const auto pixels = [](const Array& images) {
        return images.view({images.numel() / images.size(1), images.size(1)}, {images.size(1), 1});
      };
      matmul(pixels(grad_x), pixels(grad_y), matrix);
    };
  }
  // Scattering streams a large weight for every few pixels, and few images give it few tasks. With
  // few outputs it mostly loads and stores its sums.
  const bool has_large_weight = weight.numel() > 1 << 17 && g.weight[1] >= 64;
  const bool has_few_outputs = g.weight[0] < 16 * g.groups &&
                               g.weight[1] >= 3 * lanes_of(weight.dtype()) &&
                               spatial(g.x).product() >= 1024;
  // The lists of regions grow with the square of the taps.
  const int64_t taps = spatial(g.weight).product();
  if ((has_large_weight || has_few_outputs) && taps > 1 && taps <= 512 &&
      !pairs_gain(g, weight.dtype(), g.y.product())) {
    return clipped::input_gradient(g, weight);
  }
  if (weight.dtype() == DType::Float64) return WindowScatter<double>(g, weight);
  return WindowScatter<float>(g, weight);
}

ConvBackward backward(const ConvGeometry& g, DType /*dtype*/, const Array& weight) {
  return [g, for_x = input_gradient(g, weight)](const ConvParts& grads, const Array& x) {
    if (grads.weight.defined()) weight_gradient(grads, x, g);
    if (grads.x.defined()) for_x(grads.x, grads.y);
  };
}

}  // namespace spool::kernels::direct
