#include <spool/autograd/internal/repeatable.hpp>
#include <spool/kernels/strings.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

Tensor map_binary(std::string_view name, const kernels::Formula& formula, const Tensors& in,
                  DType compute, DType result) {
  check_supported(name, formula, compute);
  const Array& a = in[0].array();
  const Array& b = in[1].array();
  Array out = b.dim() == 0 || a.shape() == b.shape()
                  ? empty_for(a.shape(), result, in)
                  : empty_for(broadcast_shapes(name, a.shape(), b.shape()), result, in);
  kernels::map(formula, out, {a, b}, compute);
  return Tensor(std::move(out));
}

struct Compare final : Function {
  Compare(std::string_view name, const kernels::Formula& formula, DType dtype)
      : Function(name), formula(formula), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    return {map_binary(name(), formula, in, dtype, DType::Bool)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  const kernels::Formula& formula;
  DType dtype;
};

// -1, 0 or 1 for each pair of strings, as the first sorts before, with or after the second.
struct StringOrder final : Rearrangement {
  using Rearrangement::Rearrangement;
  Tensors forward(const Tensors& in) override {
    check_convertible(name(), in[0].dtype(), in[1].dtype());
    const Tensor out = empty(broadcast_shapes(name(), in[0].shape(), in[1].shape()), DType::Int32);
    kernels::compare_strings(out.array(), in[0].array(), in[1].array());
    return {out};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
};

class Unary final : public Repeatable {
 public:
  explicit Unary(UnaryRule&& rule) : Repeatable(rule.name), rule_(std::move(rule)) {
    std::ranges::transform(rule_.settings, values_.begin(), &Setting::value);
  }

  Tensors forward(const Tensors& in) override {
    Tensor y(repeat(in));
    if (rule_.keep != Keep::Nothing) save(rule_.keep == Keep::Input ? in[0] : y);
    return {std::move(y)};
  }

  // Those with a fused gradient include every activation, and none that is slow.
  bool can_repeat() const override {
    return rule_.keep == Keep::Input && rule_.fused_gradient != nullptr;
  }

  Array repeat(const Tensors& saved) const override {
    const Array& x = saved[0].array();
    DType dtype = x.dtype();
    if (!rule_.formula.supports(dtype)) {
      dtype = at_least_floating(dtype);
      check(rule_.formula.supports(dtype), "{}: is not defined for {}", name(), x.dtype());
    }
    Array y = Array::empty_like(x, rule_.result.value_or(dtype));
    kernels::map(rule_.formula, y, {x}, dtype, settings());
    return y;
  }

  Tensors backward(const Tensors& grads) override {
    if (!rule_.gradient) return {zero_gradient(grads[0])};
    if (rule_.fused_gradient != nullptr && !is_grad_enabled()) {
      return {map_gradient(*rule_.fused_gradient, grads[0], saved_constant(0), settings())};
    }
    return {rule_.gradient(grads[0], rule_.keep == Keep::Nothing ? Tensor() : saved(0))};
  }

  Attributes attributes() const override {
    Attributes all;
    for (const Setting& setting : rule_.settings) all.push_back({setting.name, setting.value});
    return all;
  }

 private:
  std::span<const double> settings() const { return {values_.data(), rule_.settings.size()}; }

  UnaryRule rule_;
  std::array<double, kMaxSettings> values_{};
};

}  // namespace

Tensor unary(const Tensor& x, UnaryRule rule) { return apply<Unary>({x}, std::move(rule)); }

Tensors BinaryOp::forward(const Tensors& in) {
  Tensor y = map_binary(name(), formula_, in, dtype_, dtype_);
  keep(in[0], in[1], y);
  return {std::move(y)};
}

Tensors BinaryOp::backward(const Tensors& grads) {
  const auto fitted = [&](std::size_t i, Tensor grad) {
    if (!grad.defined() || (grad.shape() == input_shape(i) && grad.dtype() == input_dtype(i))) {
      return grad;
    }
    return cast(sum_to(grad, input_shape(i)), input_dtype(i));
  };
  return {needs_grad(0) ? fitted(0, left_gradient(grads[0])) : Tensor(),
          needs_grad(1) ? fitted(1, right_gradient(grads[0])) : Tensor()};
}

Tensor compare(std::string_view name, const kernels::Formula& formula, const Operand& a,
               const Operand& b) {
  const DType dtype = result_type(a, b);
  if (dtype == DType::String) return compare(name, formula, apply<StringOrder>({a, b}, name), 0);
  // 16-bit floats compare through float32, so a number must first be rounded as the tensor was.
  const bool narrow = is_floating(dtype) && dtype < DType::Float32;
  return apply<Compare>(narrow ? Tensors{cast(a, dtype), cast(b, dtype)} : Tensors{a, b}, name,
                        formula, dtype);
}

Tensor map_unrecorded(const kernels::Formula& formula,
                      std::initializer_list<kernels::ArrayRef> inputs, const Tensor& model,
                      DType result, std::span<const double> settings) {
  Array out = Array::empty_like(model.array(), result);
  kernels::map(formula, out, inputs, model.dtype(), settings);
  return Tensor(std::move(out));
}

Tensor zero_gradient(const Tensor& grad) {
  return is_grad_enabled() ? where(zeros({}, DType::Bool), grad, 0) : zeros_like(grad);
}

Tensor quotient_or_zero(const Tensor& a, const Tensor& b) {
  const Tensor zero = b == 0;
  return where(zero, 0, a / where(zero, 1, b));
}

}  // namespace spool
