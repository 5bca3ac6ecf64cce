#include <spool/kernels/copy.hpp>
#include <spool/kernels/pool.hpp>
#include <spool/ops/internal/plans.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The windows over one input, and the layout that its results get.
struct PoolPlan {
  PoolPlan(std::string_view name, const Tensor& x, kernels::PoolWindows windows)
      : name(name),
        x_shape(x.shape()),
        y_shape(kernels::pooled_shape(x.shape(), windows)),
        row_major(x.is_contiguous() && !x.array().has_strides(channels_last_strides(x.shape()))),
        windows(std::move(windows)) {}

  Array empty(const Shape& shape, DType dtype) const {
    return row_major ? Array::empty(shape, dtype)
                     : Array::empty(shape, channels_last_strides(shape), dtype);
  }

  // Row-major planes are independent, so the kernels get them one vector's worth to an image.
  Shape regrouped(const Shape& shape) const {
    constexpr int64_t kLanes = 16;
    const int64_t planes = shape[0] * shape[1];
    if (!row_major || planes % kLanes != 0) return shape;
    return shape.replaced(0, planes / kLanes).replaced(1, kLanes);
  }
  Array regrouped(const Array& x) const {
    const Shape shape = regrouped(x.shape());
    if (shape == x.shape()) return x;
    return kernels::contiguous(x).view(shape, contiguous_strides(shape));
  }

  std::string_view name;
  Shape x_shape, y_shape;
  bool row_major;
  kernels::PoolWindows windows;
  Attributes attributes;
};

using SharedPlan = std::shared_ptr<const PoolPlan>;

// Averages the windows, or picks given positions from them; or the adjoint of either.
struct LinearPool final : Function {
  LinearPool(SharedPlan plan, bool adjoint)
      : Function(plan->name), plan(std::move(plan)), adjoint(adjoint) {}
  Tensors forward(const Tensors& in) override {
    const Array out = plan->empty(adjoint ? plan->x_shape : plan->y_shape, in[0].dtype());
    (adjoint ? kernels::pool_scatter : kernels::pool_gather)(
        plan->regrouped(out), plan->regrouped(in[0].array()), array_or_none(in[1]), plan->windows);
    save(in[1]);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<LinearPool>({grads[0], saved(0)}, plan, !adjoint)};
  }
  Attributes attributes() const override { return plan->attributes; }

  SharedPlan plan;
  bool adjoint;
};

struct MaxPool final : Function {
  MaxPool(SharedPlan plan, bool with_indices)
      : Function(plan->name), plan(std::move(plan)), with_indices(with_indices) {}
  Tensors forward(const Tensors& in) override {
    const DType dtype = in[0].dtype();
    const Array y = plan->empty(plan->y_shape, dtype);
    const Shape shape = plan->regrouped(y.shape());
    const Array positions =
        is_recorded() || with_indices
            ? Array::empty(shape, channels_last_strides(shape), kernels::position_type(dtype))
            : Array();
    kernels::max_pool(plan->regrouped(y), positions, plan->regrouped(in[0].array()), plan->windows);
    save(Tensor(positions));
    if (!with_indices) return {Tensor(y)};
    const Array indices = plan->empty(y.shape(), DType::Int64);
    kernels::copy(plan->regrouped(indices), positions);
    return {Tensor(y), Tensor(indices)};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<LinearPool>({grads[0], saved(0)}, plan, true)};
  }
  Attributes attributes() const override { return plan->attributes; }

  SharedPlan plan;
  bool with_indices;
};

SharedPlan plan_sliding(std::string_view op, const Tensor& x, Sliding s) {
  const auto plan = std::make_shared<PoolPlan>(op, x, sliding_windows(op, x.shape(), s));
  plan->attributes = {{"kernel_size", s.size},
                      {"stride", s.stride},
                      {"padding", s.padding},
                      {"dilation", s.dilation},
                      {"ceil_mode", int64_t{s.ceil_mode}},
                      {"count_include_pad", int64_t{s.count_padding}}};
  if (s.divisor) plan->attributes.push_back({"divisor_override", *s.divisor});
  return plan;
}

SharedPlan plan_adaptive(std::string_view op, const Tensor& x, const Dims& output_size) {
  const Dims outputs = per_axis(op, "output_size", output_size, x.dim() - 2, 1);
  const auto plan = std::make_shared<PoolPlan>(op, x, adaptive_windows(x.shape(), outputs));
  plan->attributes = {{"output_size", outputs}};
  return plan;
}

// Checks `x`, and gives it as a batch in a dtype that the kernels take.
Tensor as_batch(std::string_view op, int64_t rank, const Tensor& x) {
  check(x.dim() == rank + 1 || x.dim() == rank + 2, "{}: input {} needs {} or {} axes", op,
        x.shape(), rank + 1, rank + 2);
  check_pixels(op, x.shape(), rank);
  check_floating(op, x);
  return widened(x.dim() == rank + 2 ? x : unsqueeze(x, 0));
}

// Undoes as_batch for a result.
Tensor like(const Tensor& x, const Tensor& result, DType dtype) {
  return cast(result.dim() == x.dim() ? result : squeeze(result, 0), dtype);
}

// Floats that order as the integers do, so that one kernel finds the maxima of both.
Tensor comparable(std::string_view op, const Tensor& x) {
  if (!is_integer(x.dtype())) return x;
  constexpr int64_t kExact = int64_t{1} << 53;
  check(x.dtype() != DType::Int64 || x.numel() == 0 ||
            (min(x).item<int64_t>() >= -kExact && max(x).item<int64_t>() <= kExact),
        "{}: int64 values must be within 2^53 of zero", op);
  return cast(x, x.dtype() == DType::UInt8 ? DType::Float32 : DType::Float64);
}

Pooled maxima(const Tensor& x, const Tensor& batch, const SharedPlan& plan, bool with_indices) {
  const Tensors found = apply_all<MaxPool>({batch}, plan, with_indices);
  return {like(x, found[0], x.dtype()), with_indices ? like(x, found[1], DType::Int64) : Tensor()};
}

Pooled max_pool(std::string_view op, int64_t rank, const Tensor& x, const Dims& size,
                const MaxPoolOptions& options, bool with_indices) {
  const Tensor batch = as_batch(op, rank, comparable(op, x));
  const Sliding sliding{size, options.stride, options.padding, options.dilation, options.ceil_mode};
  return maxima(x, batch, plan_sliding(op, batch, sliding), with_indices);
}

Tensor min_pool(std::string_view op, int64_t rank, const Tensor& x, const Dims& size,
                const MaxPoolOptions& options) {
  const Tensor values = comparable(op, x);
  check_floating(op, values);
  return cast(-max_pool(op, rank, -values, size, options, false).values, x.dtype());
}

Tensor avg_pool(std::string_view op, int64_t rank, const Tensor& x, const Dims& size,
                const AvgPoolOptions& options) {
  check(options.divisor_override != 0, "{}: divisor_override must not be zero", op);
  const Tensor batch = as_batch(op, rank, x);
  const SharedPlan plan = plan_sliding(op, batch,
                                       {size,
                                        options.stride,
                                        options.padding,
                                        {1},
                                        options.ceil_mode,
                                        options.count_include_pad,
                                        options.divisor_override});
  return like(x, apply<LinearPool>({batch, {}}, plan, false), x.dtype());
}

Pooled adaptive_max_pool(std::string_view op, int64_t rank, const Tensor& x, const Dims& size,
                         bool with_indices) {
  const Tensor batch = as_batch(op, rank, comparable(op, x));
  return maxima(x, batch, plan_adaptive(op, batch, size), with_indices);
}

Tensor adaptive_avg_pool(std::string_view op, int64_t rank, const Tensor& x, const Dims& size) {
  const Tensor batch = as_batch(op, rank, x);
  const SharedPlan plan = plan_adaptive(op, batch, size);
  // One window is a plain mean, which sums as a tree and reads any layout in place.
  const bool is_global = plan->y_shape.slice(2, rank + 2).product() == 1;
  return like(
      x, is_global ? global_avg_pool(batch, true) : apply<LinearPool>({batch, {}}, plan, false),
      x.dtype());
}

}  // namespace

Tensor max_pool1d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool1d", 1, x, kernel_size, options, false).values;
}

Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool2d", 2, x, kernel_size, options, false).values;
}

Tensor max_pool3d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool3d", 3, x, kernel_size, options, false).values;
}

Pooled max_pool1d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options) {
  return max_pool("max_pool1d_with_indices", 1, x, kernel_size, options, true);
}

Pooled max_pool2d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options) {
  return max_pool("max_pool2d_with_indices", 2, x, kernel_size, options, true);
}

Pooled max_pool3d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options) {
  return max_pool("max_pool3d_with_indices", 3, x, kernel_size, options, true);
}

Tensor min_pool1d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return min_pool("min_pool1d", 1, x, kernel_size, options);
}

Tensor min_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return min_pool("min_pool2d", 2, x, kernel_size, options);
}

Tensor min_pool3d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  return min_pool("min_pool3d", 3, x, kernel_size, options);
}

Tensor avg_pool1d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool1d", 1, x, kernel_size, options);
}

Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool2d", 2, x, kernel_size, options);
}

Tensor avg_pool3d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool3d", 3, x, kernel_size, options);
}

Tensor adaptive_max_pool1d(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool1d", 1, x, output_size, false).values;
}

Tensor adaptive_max_pool2d(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool2d", 2, x, output_size, false).values;
}

Tensor adaptive_max_pool3d(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool3d", 3, x, output_size, false).values;
}

Pooled adaptive_max_pool1d_with_indices(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool1d_with_indices", 1, x, output_size, true);
}

Pooled adaptive_max_pool2d_with_indices(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool2d_with_indices", 2, x, output_size, true);
}

Pooled adaptive_max_pool3d_with_indices(const Tensor& x, const Ints& output_size) {
  return adaptive_max_pool("adaptive_max_pool3d_with_indices", 3, x, output_size, true);
}

Tensor adaptive_avg_pool1d(const Tensor& x, const Ints& output_size) {
  return adaptive_avg_pool("adaptive_avg_pool1d", 1, x, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size) {
  return adaptive_avg_pool("adaptive_avg_pool2d", 2, x, output_size);
}

Tensor adaptive_avg_pool3d(const Tensor& x, const Ints& output_size) {
  return adaptive_avg_pool("adaptive_avg_pool3d", 3, x, output_size);
}

}  // namespace spool
