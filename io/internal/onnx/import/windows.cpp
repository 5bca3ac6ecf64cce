#include <spool/core/internal/arithmetic.hpp>
#include <spool/io/internal/onnx/import/windows.hpp>

namespace spool::io::onnx {
namespace {

constexpr int64_t kMaxAxes = 3;
constexpr int64_t kLargest = 1 << 24;  // Keeps all arithmetic on sizes far from overflow.

Dims read_sizes(Setup& node, std::string_view name, int64_t per_axis, int64_t least) {
  const List sizes = node.list(name);
  if (!node.require(std::ssize(sizes) <= per_axis * kMaxAxes, "over more than {} axes", kMaxAxes))
    return {least};
  for (const int64_t size : sizes)
    node.require(size >= least && size <= kLargest, "with {} of {}", name, size);
  return sizes;
}

Dims or_filled(std::string_view name, const Dims& given, int64_t count, int64_t otherwise) {
  check(given.empty() || given.size() == count, "{} {} must have {} numbers", name, given, count);
  return given.empty() ? Dims::filled(count, otherwise) : given;
}

}  // namespace

Dims Windows::beyond() const {
  Dims total = after;
  for (int64_t i = 0; i < rank(); ++i) total[i] += overhang[i];
  return total;
}

WindowAttributes::WindowAttributes(Setup& node)
    : kernel_(read_sizes(node, "kernel_shape", 1, 1)),
      stride_(read_sizes(node, "strides", 1, 1)),
      dilation_(read_sizes(node, "dilations", 1, 1)),
      pads_(read_sizes(node, "pads", 2, 0)),
      auto_pad_(static_cast<AutoPad>(
          node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}))),
      ceil_mode_(!node.has_input(1) && node.flag("ceil_mode")) {
  node.require(node.has_input(1) || !kernel_.empty(), "without kernel_shape");
  node.require(auto_pad_ == AutoPad::NotSet || std::ranges::count(pads_, 0) == pads_.size(),
               "with both auto_pad and pads");
}

Windows WindowAttributes::as_stated(const Shape& x, const Tensor& weight) const {
  const int64_t rank = x.size() - 2;
  check(rank >= 1 && rank <= kMaxAxes, "the input {} needs 3, 4 or 5 axes", x);
  const Dims kernel =
      weight.defined() && weight.dim() > 2 ? weight.shape().slice(2, weight.dim()) : kernel_;
  check(kernel.size() == rank && (kernel_.empty() || kernel == kernel_),
        "the kernel {} does not fit the input {}, or kernel_shape", kernel, x);
  const Dims pads = or_filled("pads", pads_, 2 * rank, 0);
  return {kernel,
          or_filled("strides", stride_, rank, 1),
          or_filled("dilations", dilation_, rank, 1),
          pads.slice(0, rank),
          pads.slice(rank, 2 * rank),
          Dims::filled(rank, 0)};
}

void WindowAttributes::share_out(Windows& windows, int64_t i, int64_t padding) const {
  const int64_t odd_first = auto_pad_ == AutoPad::SameUpper ? 0 : 1;
  const int64_t half = (padding + odd_first) >> 1;  // Rounds down, also if it is negative.
  windows.before[i] = is_same() ? half : std::max<int64_t>(half, 0);
  windows.after[i] = padding - windows.before[i];
}

Windows WindowAttributes::over(const Shape& x, const Tensor& weight) const {
  Windows windows = as_stated(x, weight);
  for (int64_t i = 0; i < windows.rank(); ++i) {
    const int64_t size = x[i + 2];
    const int64_t stride = windows.stride[i];
    if (is_same()) {
      const int64_t covered = (ceil_div(size, stride) - 1) * stride + windows.reach(i);
      share_out(windows, i, std::max<int64_t>(covered - size, 0));
    } else if (ceil_mode_ && auto_pad_ == AutoPad::NotSet) {
      const int64_t slack = windows.before[i] + size + windows.after[i] - windows.reach(i);
      const int64_t last_start = ceil_div(slack, stride) * stride;
      // A window that would start in the far padding is dropped, and with it the need for that.
      const bool is_dropped = last_start >= windows.before[i] + size;
      windows.overhang[i] = last_start - slack - (is_dropped ? stride : 0);
    }
  }
  return windows;
}

Windows WindowAttributes::transposed(const Shape& x, const Tensor& weight,
                                     const Dims& output_padding, const Dims& output_shape) const {
  Windows windows = as_stated(x, weight);
  const int64_t rank = windows.rank();
  const Dims extra = or_filled("output_padding", output_padding, rank, 0);
  check(output_shape.empty() || output_shape.size() == rank || output_shape.size() == x.size(),
        "output_shape {} does not fit the input {}", output_shape, x);
  check_shape(extra);
  check_shape(output_shape);
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t whole = (x[i + 2] - 1) * windows.stride[i] + windows.reach(i) + extra[i];
    if (!output_shape.empty()) {
      share_out(windows, i, whole - output_shape[output_shape.size() - rank + i]);
    } else if (is_same()) {
      share_out(windows, i, whole - x[i + 2] * windows.stride[i]);
    }
    windows.after[i] -= extra[i];
  }
  return windows;
}

}  // namespace spool::io::onnx
