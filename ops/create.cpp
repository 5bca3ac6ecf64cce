#include <cmath>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/steps.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

// Broadcasts and converts its input into a new array: the one op behind every kind of copy.
struct Copy final : Rearrangement {
  Copy(std::string_view name, Array target) : Rearrangement(name), target(std::move(target)) {}
  Tensors forward(const Tensors& in) override {
    check_convertible(name(), in[0].dtype(), target.dtype());
    kernels::copy(target, in[0].array());
    return {Tensor(std::exchange(target, {}))};
  }
  Tensors backward(const Tensors& grads) override {
    return {cast(sum_to(grads[0], input_shape(0)), input_dtype(0))};
  }

  Array target;
};

Tensor filled(std::string_view op, const Shape& shape, DType dtype, const Operand& value) {
  check_fill_value(op, value, dtype);
  return apply<Copy>({value}, op, checked_empty(op, shape, dtype));
}

Tensor filled_like(std::string_view op, const Tensor& x, std::optional<DType> dtype,
                   const Operand& value) {
  check_fill_value(op, value, dtype.value_or(x.dtype()));
  return apply<Copy>({value}, op, Array::empty_like(x.array(), dtype.value_or(x.dtype())));
}

struct Arange final : Function {
  explicit Arange(DType dtype) : Function("arange"), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    const bool exact =
        std::ranges::all_of(in, [](const Tensor& x) { return is_integer(x.dtype()); });
    return {exact ? count_up<int64_t>(in) : count_up<double>(in)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  template <class T>
  Tensor count_up(const Tensors& in) const {
    const T start = in[0].item<T>();
    const T end = in[1].item<T>();
    const T step = in[2].item<T>();
    using Wide = std::conditional_t<std::is_integral_v<T>, long double, double>;
    const Wide count = std::ceil((static_cast<Wide>(end) - start) / step);
    check(count >= 0 && count < 0x1p56, "arange: steps of {} do not lead from {} to {}", step,
          start, end);
    const Tensor values = empty({static_cast<int64_t>(count)}, dtype);
    kernels::fill_steps(values.array(), start, step);
    return values;
  }

  DType dtype;
};

struct Linspace final : Function {
  Linspace(double start, double end, Array values)
      : Function("linspace"), start(start), end(end), values(std::move(values)) {}
  Tensors forward(const Tensors& /*in*/) override {
    const int64_t steps = values.numel();
    const double step = (end - start) / static_cast<double>(steps - 1);
    // Each half counts from its own end, so that both ends are exact.
    const int64_t later = steps / 2;
    kernels::fill_steps(values.sliced(0, 0, steps - later), start, step);
    kernels::fill_steps(values.sliced(0, steps - later, later), end, step, 1 - later);
    if (steps > 0) kernels::fill(values.selected(0, 0), start);
    return {Tensor(std::move(values))};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
  Attributes attributes() const override { return {{"start", start}, {"end", end}}; }

  double start, end;
  Array values;
};

}  // namespace

Tensor detail::copy_of_values(const void* values, int64_t count, DType dtype, const Shape& shape) {
  const Tensor list = empty({count}, dtype);
  kernels::copy(list.array(), Array::borrow(const_cast<void*>(values), {count}, {1}, dtype));
  check(shape.contains(-1) || shape.product() == count, "tensor: {} values do not fill shape {}",
        count, shape);
  return detach(reshape(list, shape));
}

Tensor from_blob(void* data, const Shape& shape, DType dtype) {
  check_shape(shape);
  check(data != nullptr || shape.product() == 0, "from_blob: the pointer is null");
  return Tensor(Array::borrow(data, shape, contiguous_strides(shape), dtype));
}

Tensor empty(const Shape& shape, DType dtype) {
  return Tensor(checked_empty("empty", shape, dtype));
}
Tensor zeros(const Shape& shape, DType dtype) { return filled("zeros", shape, dtype, 0); }
Tensor ones(const Shape& shape, DType dtype) { return filled("ones", shape, dtype, 1); }

Tensor full(const Shape& shape, const Operand& value, std::optional<DType> dtype) {
  return filled("full", shape, dtype.value_or(result_type(value, value)), value);
}

Tensor empty_like(const Tensor& x, std::optional<DType> dtype) {
  check(x.defined(), "empty_like: the tensor is undefined");
  return Tensor(Array::empty_like(x.array(), dtype.value_or(x.dtype())));
}
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype) {
  return filled_like("zeros_like", x, dtype, 0);
}
Tensor ones_like(const Tensor& x, std::optional<DType> dtype) {
  return filled_like("ones_like", x, dtype, 1);
}

Tensor full_like(const Tensor& x, const Operand& value, std::optional<DType> dtype) {
  return filled_like("full_like", x, dtype, value);
}

Tensor arange(const Operand& start, const Operand& end, const Operand& step,
              std::optional<DType> dtype) {
  for (const Operand* bound : {&start, &end, &step}) {
    check(bound->numel() == 1, "arange: shape {} is not one number", bound->shape());
    check_real("arange", bound->dtype());
  }
  check_convertible("arange", DType::Int64, dtype.value_or(DType::Int64));
  const DType natural = promote_types(result_type(start, end), result_type(step, step));
  return apply<Arange>({detach(start), detach(end), detach(step)}, dtype.value_or(natural));
}

Tensor arange(const Operand& end, std::optional<DType> dtype) { return arange(0, end, 1, dtype); }

Tensor linspace(double start, double end, int64_t steps, DType dtype) {
  check(steps >= 0, "linspace: the number of steps, {}, is negative", steps);
  check_convertible("linspace", DType::Float64, dtype);
  return apply<Linspace>({}, start, end, checked_empty("linspace", {steps}, dtype));
}

Tensor eye(int64_t n, DType dtype) { return eye(n, n, dtype); }

Tensor eye(int64_t n, int64_t m, DType dtype) {
  const Tensor matrix = filled("eye", {n, m}, dtype, 0);
  fill(diagonal(matrix), 1);
  return matrix;
}

Tensor one_hot(const Tensor& labels, int64_t num_classes, const OneHotOptions& options) {
  check(num_classes >= -1, "one_hot: the number of classes, {}, is negative", num_classes);
  const Tensor index = checked_index("one_hot", labels, num_classes < 0 ? INT64_MAX : num_classes);
  if (num_classes < 0) {
    check(index.numel() > 0, "one_hot: there is no label to count classes from; pass num_classes");
    num_classes = max(index).item<int64_t>() + 1;
  }
  const DType dtype = options.dtype.value_or(result_type(options.on, options.off));
  check(num_classes <= INT32_MAX, "one_hot: {} classes are too many", num_classes);
  const Tensor off =
      broadcast_to(filled("one_hot", {}, dtype, options.off), index.shape().joined({num_classes}));
  const Tensor on = filled("one_hot", {}, dtype, options.on);
  return scatter_along("one_hot", off, index.dim(), unsqueeze(index, -1), on, Collision::Replace);
}

Tensor from_pixels(std::span<const uint8_t> rgba, int64_t height, int64_t width, int64_t channels) {
  check(channels >= 1 && channels <= 4, "from_pixels: {} channels are not 1 to 4", channels);
  check(height >= 0 && width >= 0 && 4.0 * height * width == static_cast<double>(rgba.size()),
        "from_pixels: {} bytes are not {} by {} RGBA pixels", rgba.size(), height, width);
  const Shape shape{height, width, channels};
  const Array pixels =
      Array::borrow(const_cast<uint8_t*>(rgba.data()), shape, {4 * width, 4, 1}, DType::UInt8);
  return apply<Copy>({Tensor(pixels)}, "from_pixels", Array::empty(shape, DType::UInt8));
}

Tensor clone(const Tensor& x) { return apply<Copy>({x}, "clone", Array::empty_like(x.array())); }

Tensor detach(const Tensor& x) { return Tensor(x.array()); }

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : apply<Copy>({x}, "cast", Array::empty_like(x.array(), dtype));
}

Tensor contiguous(const Tensor& x) {
  return x.is_contiguous() ? x : apply<Copy>({x}, "contiguous", Array::empty(x.shape(), x.dtype()));
}

}  // namespace spool
