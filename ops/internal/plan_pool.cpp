#include <spool/core/internal/arithmetic.hpp>
#include <spool/ops/internal/checks.hpp>
#include <spool/ops/internal/plans.hpp>

namespace spool {
namespace {

kernels::PoolAxis slide(std::string_view op, const Shape& x, const Sliding& s, int64_t i) {
  const int64_t size = x[i + 2];
  const int64_t reach = (s.size[i] - 1) * s.dilation[i] + 1;
  check(2 * s.padding[i] <= s.size[i], "{}: padding {} is more than half of kernel {}", op,
        s.padding, s.size);
  const int64_t slack = size + 2 * s.padding[i] - reach + (s.ceil_mode ? s.stride[i] - 1 : 0);
  check(slack >= 0, "{}: kernel {} with dilation {} does not fit input {} with padding {}", op,
        s.size, s.dilation, x, s.padding);

  kernels::PoolAxis axis{size, s.dilation[i], {}};
  // A window that would start in the far padding is dropped.
  for (int64_t start = -s.padding[i]; start <= slack - s.padding[i] && start < size;
       start += s.stride[i]) {
    const int64_t skipped = ceil_div(std::max<int64_t>(-start, 0), s.dilation[i]);
    const int64_t count = std::min(s.size[i], ceil_div(size - start, s.dilation[i])) - skipped;
    const int64_t with_padding = std::min(s.size[i], size + s.padding[i] - start);
    int64_t divisor = s.count_padding ? with_padding : count;
    if (s.divisor) divisor = i == 0 ? *s.divisor : 1;  // The axes' divisors are multiplied.
    axis.windows.push_back({count > 0 ? start + skipped * s.dilation[i] : 0, count, divisor});
  }
  return axis;
}

}  // namespace

void check_pixels(std::string_view op, const Shape& x, int64_t rank) {
  const int64_t pixels = x.slice(x.size() - rank, x.size()).product();
  check(pixels > 0 && pixels <= INT32_MAX, "{}: input {} must have between 1 and {} pixels", op, x,
        INT32_MAX);
}

kernels::PoolWindows sliding_windows(std::string_view op, const Shape& x, Sliding& s) {
  const int64_t rank = x.size() - 2;
  s.size = per_axis(op, "kernel_size", s.size, rank, 1);
  s.stride = s.stride.empty() ? s.size : per_axis(op, "stride", s.stride, rank, 1);
  s.padding = per_axis(op, "padding", s.padding, rank, 0);
  s.dilation = per_axis(op, "dilation", s.dilation, rank, 1);
  kernels::PoolWindows windows;
  for (int64_t i = 0; i < rank; ++i) windows[i + 3 - rank] = slide(op, x, s, i);
  return windows;
}

kernels::PoolWindows adaptive_windows(const Shape& x, const Dims& outputs) {
  check_shape(x.slice(0, 2).joined(outputs));
  kernels::PoolWindows windows;
  for (int64_t i = 0; i < outputs.size(); ++i) {
    kernels::PoolAxis axis{x[i + 2], 1, {}};
    for (int64_t j = 0; j < outputs[i]; ++j) {
      const int64_t first = j * axis.size / outputs[i];
      const int64_t count = ceil_div((j + 1) * axis.size, outputs[i]) - first;
      axis.windows.push_back({first, count, count});
    }
    windows[i + 3 - outputs.size()] = std::move(axis);
  }
  return windows;
}

kernels::PoolWindows plan_max_pool(const Shape& x, const Dims& size,
                                   const MaxPoolOptions& options) {
  check_pixels("max_pool", x, x.size() - 2);
  Sliding sliding{size, options.stride, options.padding, options.dilation, options.ceil_mode};
  return sliding_windows("max_pool", x, sliding);
}

}  // namespace spool
