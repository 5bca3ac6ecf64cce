#include <spool/autograd/internal/repeatable.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/generic.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// [..., n] as [rows, n].
Array as_matrix(const Array& x) {
  if (x.dim() == 2) return x;
  const Shape shape{x.shape().slice(0, x.dim() - 1).product(), x.shape().back()};
  if (auto view = x.reshaped(shape)) return *std::move(view);
  return kernels::contiguous(x).view(shape, contiguous_strides(shape));
}

Tensor as_matrix(const Tensor& x) {
  return reshape(x, {x.shape().slice(0, x.dim() - 1).product(), x.size(-1)});
}

// The product of two matrices, stored under `shape`.
Tensor multiply(const Shape& shape, const Array& a, const Array& b, const Array& bias = {},
                bool relu = false) {
  Array out = Array::empty(shape, a.dtype());
  kernels::matmul(as_matrix(out), a, b, bias, relu);
  return Tensor(std::move(out));
}

Tensor adjoint(const Tensor& x) {
  return transpose(x.dtype() == DType::Complex64 ? conj(x) : x, -1, -2);
}

void check_factors(std::string_view op, const Tensor& a, const Tensor& b) {
  check(is_integer(a.dtype()) || is_differentiable(a.dtype()), "{}: is not defined for {}", op,
        a.dtype());
  check_same_dtype(op, a, b);
}

// Both operands have at least two axes.
struct Matmul final : Function {
  Matmul() : Function("matmul") {}
  Tensors forward(const Tensors& in) override {
    const Array& a = in[0].array();
    const Array& b = in[1].array();
    save(needs_grad(1) ? in[0] : Tensor());
    save(needs_grad(0) ? in[1] : Tensor());
    const bool is_real = is_floating(a.dtype());
    if (b.dim() == 2 && is_real) {
      return {multiply(a.shape().replaced(a.dim() - 1, b.size(1)), as_matrix(a), b)};
    }

    const Shape batch = broadcast_shapes("matmul", a.shape().slice(0, a.dim() - 2),
                                         b.shape().slice(0, b.dim() - 2));
    const int64_t rows = in[0].size(-2);
    const int64_t depth = in[0].size(-1);
    const int64_t cols = in[1].size(-1);
    const Array out = Array::empty(batch.joined({rows, cols}), a.dtype());
    if (is_real) {
      kernels::matmul(out, a.broadcast_to(batch.joined({rows, depth})),
                      b.broadcast_to(batch.joined({depth, cols})));
    } else {
      kernels::generic_matmul(out, a, b);
    }
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor& grad = grads[0];
    Tensors result{{}, {}};
    if (needs_grad(0)) result[0] = sum_to(matmul(grad, adjoint(saved(1))), input_shape(0));
    if (needs_grad(1)) {
      // One matrix for the whole batch: the sum over the batch is part of the product.
      result[1] = input_shape(1).size() == 2
                      ? matmul(adjoint(as_matrix(saved(0))), as_matrix(grad))
                      : sum_to(matmul(adjoint(saved(0)), grad), input_shape(1));
    }
    return result;
  }
};

struct Linear final : Function {
  enum Slot : std::uint8_t { kWeight, kOutput, kInput };

  explicit Linear(Activation activation) : Function("linear"), activation(activation) {}
  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    const Array& weight = in[1].array();
    const Tensor y =
        multiply(x.shape().replaced(x.dim() - 1, weight.size(0)), as_matrix(x),
                 weight.transposed(0, 1), array_or_none(in[2]), activation == Activation::ReLU);
    save(needs_grad(0) ? in[1] : Tensor());
    save(activation != Activation::None ? y : Tensor());
    repeats_x = needs_grad(1) && Repeatable::save_ingredients(*this, in[0]);
    if (!repeats_x) save(needs_grad(1) ? in[0] : Tensor());
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor grad = activation_backward(activation, grads[0], saved(kOutput));
    Tensor x;
    if (needs_grad(1)) x = repeats_x ? Repeatable::first_input(*this, kInput) : saved(kInput);
    if (is_grad_enabled()) {
      return {needs_grad(0) ? matmul(grad, saved(kWeight)) : Tensor(),
              needs_grad(1) ? matmul(transpose(as_matrix(grad)), as_matrix(x)) : Tensor(),
              needs_grad(2) ? sum(as_matrix(grad), 0) : Tensor()};
    }
    Tensors result{{}, {}, {}};
    const auto room = [&](std::size_t i) {
      if (!needs_grad(i)) return Array();
      result[i] = Tensor(Array::empty(input_shape(i), input_dtype(i)));
      return i == 0 ? as_matrix(result[i].array()) : result[i].array();
    };
    kernels::linear_backward({as_matrix(grad.array()), room(0), room(1), room(2)},
                             x.defined() ? as_matrix(x.array()) : Array(),
                             array_or_none(saved(kWeight)));
    return result;
  }
  Attributes attributes() const override {
    return {{"relu", int64_t{activation == Activation::ReLU}}};
  }

  Activation activation;
  bool repeats_x = false;
};

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  check(a.dim() > 0 && b.dim() > 0 && a.size(-1) == b.size(b.dim() == 1 ? 0 : -2),
        "matmul: cannot multiply {} by {}; the inner sizes must agree", a.shape(), b.shape());
  check_factors("matmul", a, b);
  Tensor y = apply<Matmul>(
      {widened(a.dim() == 1 ? unsqueeze(a, 0) : a), widened(b.dim() == 1 ? unsqueeze(b, 1) : b)});
  if (a.dim() == 1) y = squeeze(y, -2);
  if (b.dim() == 1) y = squeeze(y, -1);
  return cast(y, a.dtype());
}

Tensor dot(const Tensor& a, const Tensor& b) {
  check(a.dim() == 1 && a.shape() == b.shape(),
        "dot: needs two vectors of one length, not {} and {}", a.shape(), b.shape());
  check_factors("dot", a, b);
  return matmul(a, b);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  check(a.dim() == 1 && b.dim() == 1, "outer: needs two vectors, not {} and {}", a.shape(),
        b.shape());
  return unsqueeze(a, 1) * b;
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation) {
  check(x.dim() > 0 && weight.dim() == 2 && x.size(-1) == weight.size(1),
        "linear: input {} does not fit weight {}, which is [out_features, in_features]", x.shape(),
        weight.shape());
  if (bias.defined()) {
    check(bias.shape() == Shape{weight.size(0)}, "linear: bias {} does not fit weight {}",
          bias.shape(), weight.shape());
  }
  check_floating("linear", x);
  check_same_dtype("linear", x, weight);
  check_same_dtype("linear", x, bias);
  return cast(apply<Linear>({widened(x), widened(weight), widened(bias)}, activation), x.dtype());
}

}  // namespace spool
