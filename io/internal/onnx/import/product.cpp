#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

Kernel map_gemm(Setup& node) {
  if (node.opset < 7) node.flag("broadcast");  // Only a promise that the shapes allow it.
  return
      [alpha = node.number("alpha", 1), beta = node.number("beta", 1), flip_a = node.flag("transA"),
       flip_b = node.flag("transB"), activation = node.absorb_activation()](In in) {
        check(in[0].dim() == 2 && in[1].dim() == 2, "{} and {} are not two matrices", in[0].shape(),
              in[1].shape());
        const Tensor a = flip_a ? transpose(in[0]) : in[0];
        const Tensor weight = flip_b ? in[1] : transpose(in[1]);
        const Tensor c = beta == 0 ? Tensor() : in[2];
        const bool is_bias = !c.defined() || (beta == 1 && c.shape() == Shape{weight.size(0)});
        if (alpha == 1 && is_bias && is_floating(a.dtype()))
          return linear(a, weight, c, activation);

        Tensor y = matmul(a, transpose(weight));
        if (alpha != 1) y = alpha * y;
        if (c.defined()) y = y + (beta == 1 ? c : beta * c);
        return cast(activation == Activation::ReLU ? relu(y) : y, a.dtype());
      };
}

Kernel map_einsum(Setup& node) {
  return [equation = node.need<std::string>("equation")](In in) {
    return cast(einsum(equation, in.tensors), in[0].dtype());
  };
}

constexpr Operator kOperators[] = {
    {"Det", "X", unary<det>},
    {"Einsum", "X*", map_einsum},
    {"Gemm", "WWw", map_gemm},
    {"MatMul", "WW", [](Setup&) -> Kernel { return [](In in) { return matmul(in[0], in[1]); }; }},
};

}  // namespace

Operators product_operators() { return kOperators; }

}  // namespace spool::io::onnx
