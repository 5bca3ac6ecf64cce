#include <numbers>
#include <spool/kernels/activation.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct Prelu final : BinaryOpOfBoth {
  explicit Prelu(DType dtype) : BinaryOpOfBoth("prelu", kernels::prelu, dtype) {}
  Tensor left_gradient(Arg grad) override {
    const Tensor x = saved(0);
    if (is_grad_enabled()) return where(x > 0, grad, grad * saved(1));
    return map_unrecorded(kernels::prelu_backward, {grad.array(), x.array(), saved(1).array()}, x,
                          x.dtype());
  }
  Tensor right_gradient(Arg grad) override {
    const Tensor x = saved(0);
    if (is_grad_enabled()) return where(x > 0, 0, grad * x);
    return map_unrecorded(kernels::prelu_slope_backward, {grad.array(), x.array()}, x, x.dtype());
  }
};

Tensor clip(std::string_view op, const Tensor& x, double ceiling) {
  check(ceiling >= 0, "{}: the ceiling {} is not zero or more", op, ceiling);
  return clamp_between(op, x, 0, ceiling);
}

Tensor scaled_elu(std::string_view op, const Tensor& x, double alpha, double scale) {
  const auto gradient = [alpha, scale](Arg grad, Arg x) {
    // The inner `where` keeps an overflow on the unused side out of the next derivative.
    return scale * grad * where(x <= 0, alpha * exp(where(x <= 0, x, 0)), 1);
  };
  return unary(x, {op,
                   kernels::elu,
                   Keep::Input,
                   gradient,
                   &kernels::elu_backward,
                   {Setting{"alpha", alpha}, Setting{"scale", scale}}});
}

Tensor gelu_gradient(Arg grad, Arg x) {
  constexpr double kPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return grad * (0.5 + 0.5 * erf(x / std::numbers::sqrt2) + kPeak * x * exp(-0.5 * square(x)));
}

Tensor gelu_tanh_gradient(Arg grad, Arg x) {
  const Tensor bend = kernels::kGeluCubic * square(x);
  const Tensor scaled = kernels::kGeluScale * x;
  const Tensor gate = sigmoid(scaled * (1 + bend));
  return grad * gate * (1 + (1 - gate) * scaled * (1 + 3 * bend));
}

}  // namespace

Tensor activation_backward(Activation activation, const Tensor& grad, const Tensor& y) {
  if (activation == Activation::None) return grad;
  return is_grad_enabled() ? where(y <= 0, 0, grad) : map_gradient(kernels::relu_backward, grad, y);
}

Tensor relu(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) {
    return activation_backward(Activation::ReLU, grad, y);
  };
  return unary(x, {"relu", kernels::relu, Keep::Output, gradient});
}

Tensor relu6(const Tensor& x) {
  return is_integer(x.dtype()) ? clamp(x, 0, 6) : clip("relu6", x, 6);
}
Tensor clipped_relu(const Tensor& x, double ceiling) { return clip("clipped_relu", x, ceiling); }

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  const auto gradient = [negative_slope](Arg grad, Arg x) {
    return where(x > 0, grad, grad * negative_slope);
  };
  return unary(x, {"leaky_relu",
                   kernels::leaky_relu,
                   Keep::Input,
                   gradient,
                   &kernels::leaky_relu_backward,
                   {Setting{"negative_slope", negative_slope}}});
}

Tensor prelu(const Tensor& x, const Tensor& weight) {
  check_floating("prelu", x);
  check_same_dtype("prelu", x, weight);
  const int64_t channels = x.dim() > 1 ? x.size(1) : 1;
  check(weight.dim() <= 1 && (weight.numel() == 1 || weight.numel() == channels),
        "prelu: the weight is {}, but input {} needs [1] or [{}]", weight.shape(), x.shape(),
        channels);
  const Tensor slopes = x.dim() > 1 ? along_channels(weight, x.dim()) : reshape(weight, {});
  return apply<Prelu>({x, slopes}, x.dtype());
}

Tensor elu(const Tensor& x, double alpha) { return scaled_elu("elu", x, alpha, 1); }
Tensor selu(const Tensor& x) {
  return scaled_elu("selu", x, 1.6732632423543772, 1.0507009873554805);
}

Tensor gelu(const Tensor& x, std::string_view approximate) {
  if (approximate == "tanh") {
    return unary(x, {"gelu_tanh", kernels::gelu_tanh, Keep::Input, gelu_tanh_gradient,
                     &kernels::gelu_tanh_backward});
  }
  check(approximate == "none", R"(gelu: the approximation "{}" is neither "none" nor "tanh")",
        approximate);
  return unary(x, {"gelu", kernels::gelu, Keep::Input, gelu_gradient, &kernels::gelu_backward});
}

Tensor silu(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) {
    const Tensor gate = sigmoid(x);
    return grad * gate * (1 + x * (1 - gate));
  };
  return unary(x, {"silu", kernels::silu, Keep::Input, gradient, &kernels::silu_backward});
}

Tensor mish(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) {
    const Tensor gate = tanh(softplus(x));
    return grad * (gate + x * sigmoid(x) * (1 - square(gate)));
  };
  return unary(x, {"mish", kernels::mish, Keep::Input, gradient, &kernels::mish_backward});
}

Tensor sigmoid(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return grad * y * (1 - y); };
  return unary(x,
               {"sigmoid", kernels::sigmoid, Keep::Output, gradient, &kernels::sigmoid_backward});
}

Tensor hardsigmoid(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return where(abs(x) < 3, grad / 6, 0); };
  return unary(x, {"hardsigmoid", kernels::hardsigmoid, Keep::Input, gradient,
                   &kernels::hardsigmoid_backward});
}

Tensor hardswish(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) {
    return where(x <= -3, 0, grad * where(x < 3, x / 3 + 0.5, 1));
  };
  return unary(
      x, {"hardswish", kernels::hardswish, Keep::Input, gradient, &kernels::hardswish_backward});
}

Tensor logsigmoid(const Tensor& x) {
  check_floating("logsigmoid", x);
  constexpr double kExactlyLinear = 40;  // Past this, softplus(x) is x even in float64.
  return softplus(x, -1, kExactlyLinear);
}

Tensor softplus(const Tensor& x, double beta, double threshold) {
  check(beta != 0, "softplus: beta is zero");
  const auto gradient = [beta, threshold](Arg grad, Arg x) {
    return where(x * beta > threshold, grad, grad * sigmoid(x * beta));
  };
  return unary(x, {"softplus",
                   kernels::softplus,
                   Keep::Input,
                   gradient,
                   &kernels::softplus_backward,
                   {Setting{"beta", beta}, Setting{"threshold", threshold}}});
}

}  // namespace spool
