#include <cmath>
#include <cstring>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// Broadcasts and converts its input into a new array: the one op behind every kind of copy.
struct Copy final : Function {
  Copy(std::string_view name, Array target) : Function(name), target(std::move(target)) {}
  Tensors forward(const Tensors& in) override {
    kernels::copy(target, in[0].array());
    return {Tensor(std::exchange(target, {}))};
  }
  Tensors backward(const Tensors& grads) override {
    return {cast(sum_to(grads[0], input_shape(0)), input_dtype(0))};
  }

  Array target;
};

Tensor filled(std::string_view op, Array target, const Operand& value) {
  check(value.dim() == 0, "{}: the value has shape {}, but must be one number", op, value.shape());
  return apply<Copy>({value}, op, std::move(target));
}

struct Arange final : Function {
  explicit Arange(DType dtype) : Function("arange"), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    const bool exact =
        std::ranges::all_of(in, [](const Tensor& x) { return is_integer(x.dtype()); });
    return {cast(exact ? count_up<int64_t>(in) : count_up<double>(in), dtype)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  template <class T>
  static Tensor count_up(const Tensors& in) {
    const T start = in[0].item<T>();
    const T end = in[1].item<T>();
    const T step = in[2].item<T>();
    using Wide = std::conditional_t<std::is_integral_v<T>, long double, double>;
    const Wide count = std::ceil((static_cast<Wide>(end) - start) / step);
    check(count >= 0 && count < 0x1p56, "arange: steps of {} do not lead from {} to {}", step,
          start, end);
    const Tensor values = empty({static_cast<int64_t>(count)}, dtype_of<T>);
    T* to = values.data<T>();
    for (int64_t i = 0, size = values.numel(); i < size; ++i)
      to[i] = start + static_cast<T>(i) * step;
    return values;
  }

  DType dtype;
};

}  // namespace

Tensor detail::copy_of_values(const void* values, int64_t count, DType dtype, const Shape& shape) {
  const Tensor list = empty({count}, dtype);
  if (count > 0) std::memcpy(list.array().data(), values, count * size_of(dtype));
  check(shape.contains(-1) || shape.product() == count, "tensor: {} values do not fill shape {}",
        count, shape);
  return detach(reshape(list, shape));
}

Tensor from_blob(void* data, const Shape& shape, DType dtype) {
  check_shape(shape);
  check(data != nullptr || shape.product() == 0, "from_blob: the pointer is null");
  return Tensor(Array::borrow(data, shape, contiguous_strides(shape), dtype));
}

Tensor empty(const Shape& shape, DType dtype) { return Tensor(Array::empty(shape, dtype)); }
Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }

Tensor full(const Shape& shape, const Operand& value, std::optional<DType> dtype) {
  return filled("full", Array::empty(shape, dtype.value_or(result_type(value, value))), value);
}

Tensor zeros_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Tensor ones_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }

Tensor full_like(const Tensor& x, const Operand& value, std::optional<DType> dtype) {
  return filled("full_like", Array::empty_like(x.array(), dtype.value_or(x.dtype())), value);
}

Tensor arange(const Operand& start, const Operand& end, const Operand& step,
              std::optional<DType> dtype) {
  const DType natural = promote_types(result_type(start, end), result_type(step, step));
  return apply<Arange>({detach(start), detach(end), detach(step)}, dtype.value_or(natural));
}

Tensor arange(const Operand& end, std::optional<DType> dtype) { return arange(0, end, 1, dtype); }

Tensor clone(const Tensor& x) { return apply<Copy>({x}, "clone", Array::empty_like(x.array())); }

Tensor detach(const Tensor& x) { return Tensor(x.array()); }

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : apply<Copy>({x}, "cast", Array::empty_like(x.array(), dtype));
}

Tensor contiguous(const Tensor& x) {
  return x.is_contiguous() ? x : apply<Copy>({x}, "contiguous", Array::empty(x.shape(), x.dtype()));
}

}  // namespace spool
