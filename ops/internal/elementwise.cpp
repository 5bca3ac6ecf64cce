#include <spool/ops/internal/elementwise.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

Tensor map_binary(std::string_view name, const kernels::Formula& formula, const Tensors& in,
                  DType compute, DType result) {
  check_supported(name, formula, compute);
  Array out = empty_for(broadcast_shapes(name, in[0].shape(), in[1].shape()), result, in);
  kernels::map(formula, out, {in[0].array(), in[1].array()}, compute);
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

}  // namespace

Tensors UnaryOp::forward(const Tensors& in) {
  const Array& x = in[0].array();
  const DType dtype = formula_.supports(x.dtype()) ? x.dtype() : at_least_floating(x.dtype());
  check_supported(name(), formula_, dtype);
  Tensor y(Array::empty_like(x, dtype));
  kernels::map(formula_, y.array(), {x});
  if (keep_ != Keep::Nothing) save(keep_ == Keep::Input ? in[0] : y);
  return {std::move(y)};
}

Tensors UnaryOp::backward(const Tensors& grads) {
  return {gradient(grads[0], keep_ == Keep::Nothing ? Tensor() : saved(0))};
}

Tensors BinaryOp::forward(const Tensors& in) {
  Tensor y = map_binary(name(), formula_, in, dtype_, dtype_);
  keep(in[0], in[1], y);
  return {std::move(y)};
}

Tensors BinaryOp::backward(const Tensors& grads) {
  const auto fitted = [&](std::size_t i, const Tensor& grad) {
    return grad.defined() ? cast(sum_to(grad, input_shape(i)), input_dtype(i)) : grad;
  };
  return {needs_grad(0) ? fitted(0, left_gradient(grads[0])) : Tensor(),
          needs_grad(1) ? fitted(1, right_gradient(grads[0])) : Tensor()};
}

Tensor compare(std::string_view name, const kernels::Formula& formula, const Operand& a,
               const Operand& b) {
  const DType dtype = result_type(a, b);
  if (dtype == DType::String) return compare(name, formula, string_order(name, a, b), 0);
  // 16-bit floats compare through float32, so a number must first be rounded as the tensor was.
  const bool narrow = is_floating(dtype) && dtype < DType::Float32;
  return apply<Compare>(narrow ? Tensors{cast(a, dtype), cast(b, dtype)} : Tensors{a, b}, name,
                        formula, dtype);
}

}  // namespace spool
