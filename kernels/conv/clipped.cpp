// Pixels at the same place in different images lose the same taps to the padding, so the batch
// supplies the rows of a product even in a corner. Each product covers one line of a window.

#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/regions.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/sparse.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels::clipped {
namespace {

constexpr int64_t kMostPixels = 8 * kRowMultiple;

// Some pixels of a region.
struct Block {
  const Region* region;
  int64_t first, count;

  // Calls `visit(first tap, count)` on the taps that follow each other within a line of the window.
  template <class Visit>
  void for_each_run(int64_t line_length, const Visit& visit) const {
    const std::vector<Region::Tap>& taps = region->taps;
    for (std::size_t begin = 0, end = 1; begin < taps.size(); begin = end++) {
      const int64_t last = round_up(taps[begin].index + 1, line_length) - 1;
      while (end < taps.size() && taps[end].index == std::min(taps[end - 1].index + 1, last)) ++end;
      visit(taps[begin], static_cast<int64_t>(end - begin));
    }
  }
};

std::vector<Block> blocks_of(const std::vector<Region>& regions, int64_t images) {
  std::vector<Block> blocks;
  for (const Region& region : regions) {
    const int64_t pixels = images * region.pixels_per_image;
    for (int64_t first = 0; first < pixels; first += kMostPixels) {
      blocks.push_back({&region, first, std::min(kMostPixels, pixels - first)});
    }
  }
  return blocks;
}

// Each pixel becomes the weighted sum of its window: y's from x, or x's gradient from y's.
template <class T>
class Filter {
 public:
  // `weight` is [groups, taps, from, to]. A line's taps lie `step` pixels apart.
  Filter(const ConvGeometry& g, std::vector<Region> regions, const Array& weight, int64_t step)
      : regions_(std::move(regions)),
        line_length_(g.weight.back()),
        line_(IndexSpace({line_length_, weight.size(2)}, {step * g.groups * weight.size(2), 1})
                  .table()) {
    const int64_t width = odd_stride(weight.size(3), MicroKernel<T>::current().lanes);
    weight_ = full(weight.shape().replaced(3, width), 0, dtype_of<T>).sliced(3, 0, weight.size(3));
    copy(weight_, weight);
  }

  void operator()(const Array& to, const Array& from, Epilogue<T> epilogue = {}) const {
    const std::vector<Block> blocks = blocks_of(regions_, to.size(0));
    const MicroKernel<T> kernel =
        kernel_for_values(from.data<T>(), {from.numel() / from.size(1), from.size(1)},
                          {weight_.size(2), 1}, weight_.size(3));
    const int64_t panels = ceil_div(weight_.size(3), kernel.panel_width);
    parallel_for(
        weight_.size(0) * panels * std::ssize(blocks), 1, [&](int64_t task, int64_t /*end*/) {
          const int64_t panel = task / std::ssize(blocks);
          filter(kernel, blocks[task % blocks.size()], panel / panels,
                 panel % panels * kernel.panel_width, to.data<T>(), from.data<T>(), epilogue);
        });
  }

 private:
  void filter(const MicroKernel<T>& kernel, const Block& block, int64_t group, int64_t col, T* to,
              const T* from, Epilogue<T> epilogue) const {
    int64_t windows[kMostPixels];
    int64_t pixels[kMostPixels];
    block.region->windows.offsets(block.first, block.count, windows);
    block.region->pixels.offsets(block.first, block.count, pixels);
    const int64_t channel = group * weight_.size(3) + col;
    const T* const weight = weight_.data<T>() + group * weight_.stride(0) + col;
    Product<T> product{.a = from,
                       .a_rows = windows,
                       .a_depth = line_.data(),
                       .b = weight,
                       .b_stride = weight_.stride(2),
                       .c = to + block.region->first_pixel + channel,
                       .c_rows = pixels,
                       .rows = block.count,
                       .cols = std::min(kernel.panel_width, weight_.size(3) - col),
                       .depth = 0};
    // Each run waits for the next, so that the last gets the epilogue, even if it has no depth.
    block.for_each_run(line_length_, [&](Region::Tap first, int64_t taps) {
      if (product.depth > 0) {
        kernel.multiply(product);
        product.epilogue.accumulate = true;
      }
      product.a = from + first.offset + group * weight_.size(2);
      product.b = weight + first.index * weight_.stride(1);
      product.depth = taps * weight_.size(2);
    });
    product.epilogue.bias = epilogue.bias != nullptr ? epilogue.bias + channel : nullptr;
    product.epilogue.relu = epilogue.relu;
    kernel.multiply(product);
  }

  std::vector<Region> regions_;
  int64_t line_length_;
  std::vector<int64_t> line_;  // The offset of each channel of each tap in a line.
  Array weight_;
};

// A contiguous weight as [groups, taps, inputs, outputs].
Array by_group_and_tap(const Array& weight, int64_t groups) {
  const Shape shape{groups, weight.size(0) / groups, weight.size(1),
                    spatial(weight.shape()).product()};
  return weight.view(shape, contiguous_strides(shape)).permuted({0, 3, 2, 1});
}

// A task sums all taps of some inputs and outputs, few enough to stay in its cache.
template <class T>
void correlate(const ConvParts& grads, const Array& x, const ConvGeometry& g,
               const std::vector<Block>& blocks) {
  const int64_t inputs = g.weight[1];
  const int64_t outputs = g.weight[0] / g.groups;
  const MicroKernel<T> kernel =
      kernel_for_values(x.data<T>(), {inputs, 1}, {x.numel() / g.x[1], g.x[1]}, outputs);
  const int64_t panels = ceil_div(outputs, kernel.panel_width);
  // An even number of tasks, which threads can share.
  const int64_t bands =
      round_up(ceil_div(inputs, kernel.skips_zeros ? 32 : kRowMultiple), 1 + g.groups * panels % 2);
  fill(grads.weight, 0);
  parallel_for(g.groups * panels * bands, 1, [&](int64_t task, int64_t /*end*/) {
    const int64_t group = task / bands / panels;
    const int64_t input = task % bands * inputs / bands;
    const int64_t col = task / bands % panels * kernel.panel_width;
    const int64_t cols = std::min(kernel.panel_width, outputs - col);
    const int64_t width = round_up(cols, kernel.lanes);
    const Shape line{g.weight.back(), (task % bands + 1) * inputs / bands - input};
    const auto in_x = IndexSpace(line, {g.dilation.back() * g.x[1], 1}).table();
    const auto in_weight = IndexSpace(line, {inputs * g.weight[0], g.weight[0]}).table();
    const Scratch<T> packed(kMostPixels * width);
    int64_t offsets[kMostPixels];
    for (const Block& block : blocks) {
      const T* grad_y = grads.y.data<T>() + block.region->first_pixel + group * outputs + col;
      block.region->pixels.offsets(block.first, block.count, offsets);
      for (int64_t i = 0; i < block.count; ++i) {
        std::copy_n(grad_y + offsets[i], cols, &packed[i * width]);
      }
      block.region->windows.offsets(block.first, block.count, offsets);
      block.for_each_run(line[0], [&](Region::Tap first, int64_t taps) {
        const int64_t row = first.index * inputs + input;
        kernel.multiply({.a = x.data<T>() + first.offset + group * inputs + input,
                         .a_rows = in_x.data(),
                         .a_depth = offsets,
                         .b = packed.data(),
                         .b_stride = width,
                         .c = grads.weight.data<T>() + row * g.weight[0] + group * outputs + col,
                         .c_rows = in_weight.data(),
                         .rows = taps * line[1],
                         .cols = cols,
                         .depth = block.count,
                         .epilogue = {.accumulate = true}});
      });
    }
  });
}

template <class T>
ConvForward forward_as(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return [filter = Filter<T>(g, output_regions(g), by_group_and_tap(weight, g.groups),
                             g.dilation.back()),
          bias, relu](const Array& y, const Array& x) {
    Workspace workspace;
    filter(y, workspace.channels_last(x), {.bias = bias.data<T>(), .relu = relu});
  };
}

// Few inputs leave lanes idle in their gradient's products. Scattering multiplies the padding too,
// but fills the lanes with a whole line of the window.
bool scattering_gains(const ConvGeometry& g, DType dtype) {
  if (g.groups > 1 || g.dilation.back() > 1) return false;
  const int64_t lanes = lanes_of(dtype);
  const int64_t line = g.weight.back();
  const auto gathering = static_cast<double>(line * round_up(g.weight[1], lanes));
  const auto scattering = static_cast<double>(round_up(line * g.weight[1], lanes));
  return gathering * share_inside(g) > scattering;
}

}  // namespace

bool pays_off(const ConvGeometry& g) {
  constexpr int64_t kWorthPlanning = 16384;  // Multiply-adds for one tap at one place.
  return g.x[0] >= kFewestImages && g.weight[1] * g.weight.back() >= 16 &&
         g.x[0] * g.weight[0] * g.weight[1] >= kWorthPlanning && share_inside(g) <= 0.85;
}

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  return (weight.dtype() == DType::Float64 ? forward_as<double> : forward_as<float>)(g, weight,
                                                                                     bias, relu);
}

InputGradient input_gradient(const ConvGeometry& g, const Array& weight) {
  if (!weight.defined()) return nullptr;
  const Array by_output = by_group_and_tap(weight, g.groups).transposed(2, 3);
  // Neighbouring taps meet one pixel of x only if the stride divides the dilation.
  const int64_t step = -g.dilation.back() / g.stride.back();
  if (weight.dtype() == DType::Float64) return Filter<double>(g, input_regions(g), by_output, step);
  return Filter<float>(g, input_regions(g), by_output, step);
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  return
      [g, for_x = (scattering_gains(g, dtype) ? direct::input_gradient : input_gradient)(g, weight),
       regions = output_regions(g),
       for_weight = dtype == DType::Float64 ? correlate<double> : correlate<float>](
          const ConvParts& grads, const Array& x) {
        Workspace workspace;
        if (grads.weight.defined()) {
          for_weight(grads, workspace.channels_last(x), g, blocks_of(regions, x.size(0)));
        }
        if (grads.x.defined()) for_x(grads.x, grads.y);
      };
}

}  // namespace spool::kernels::clipped
