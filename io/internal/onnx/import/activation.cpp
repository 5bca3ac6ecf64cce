#include <spool/io/internal/onnx/import/operator.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::io::onnx {
namespace {

Tensor softsign(const Tensor& x) { return x / (1 + abs(x)); }

Tensor hardmax(const Tensor& x, int64_t axis) {
  return scatter(zeros_like(x), axis, argmax(x, axis, true), 1);
}

template <Tensor (*kOp)(const Tensor&, int64_t)>
Kernel along_axis(Setup& node) {
  if (node.opset >= 13)
    return [axis = node.integer("axis", -1)](In in) { return kOp(in[0], axis); };
  // Older versions take all the axes from `axis` on as one.
  return [axis = node.integer("axis", 1)](In in) {
    return reshape(kOp(as_matrix(in[0], axis), 1), in[0].shape());
  };
}

Kernel map_relu(Setup& node) {
  node.join = [](ConvChain& chain, In /*in*/) { return chain.add_relu(); };
  return unary<relu>(node);
}

Kernel map_celu(Setup& node) {
  return [alpha = node.number("alpha", 1)](In in) {
    return where(in[0] > 0, in[0], alpha * expm1(clamp(in[0], {}, 0) / alpha));
  };
}

Kernel map_elu(Setup& node) {
  return [alpha = node.number("alpha", 1)](In in) { return elu(in[0], alpha); };
}

Kernel map_selu(Setup& node) {
  return [alpha = node.number("alpha", 1.67326319217681884765625),
          gamma = node.number("gamma", 1.05070102214813232421875)](In in) {
    return gamma * elu(in[0], alpha);
  };
}

Kernel map_gelu(Setup& node) {
  const bool is_exact = node.choice("approximate", {"none", "tanh"}) == 0;
  return [is_exact](In in) { return gelu(in[0], is_exact ? "none" : "tanh"); };
}

Kernel map_hard_sigmoid(Setup& node) {
  return [alpha = node.number("alpha", 0.2), beta = node.number("beta", 0.5)](In in) {
    return clamp(alpha * in[0] + beta, 0, 1);
  };
}

Kernel map_leaky_relu(Setup& node) {
  return [alpha = node.number("alpha", 0.01)](In in) { return leaky_relu(in[0], alpha); };
}

Kernel map_prelu(Setup& node) {
  return [is_legacy = node.opset < 7](In in) {
    const Tensor& x = in[0];
    const Tensor& slope = in[1];
    const bool is_per_channel =
        slope.dim() == x.dim() - 1 && slope.dim() > 0 && slope.size(0) == slope.numel();
    if (is_floating(x.dtype()) && (is_per_channel || (is_legacy && slope.dim() == 1))) {
      return prelu(x, flatten(slope));
    }
    return where(x < 0, x * slope, x);
  };
}

Kernel map_shrink(Setup& node) {
  return [bias = node.number("bias", 0), lambda = node.number("lambd", 0.5)](In in) {
    const Tensor& x = in[0];
    return cast(where(x < -lambda, x + bias, where(x > lambda, x - bias, 0)), x.dtype());
  };
}

Kernel map_swish(Setup& node) {
  return [alpha = node.number("alpha", 1)](In in) {
    return alpha == 1 ? silu(in[0]) : in[0] * sigmoid(alpha * in[0]);
  };
}

Kernel map_thresholded_relu(Setup& node) {
  return [alpha = node.number("alpha", 1)](In in) { return where(in[0] > alpha, in[0], 0); };
}

Kernel map_dropout(Setup& node) {
  const bool is_told = node.has_input(2) && !node.stored[2].defined();  // By each call.
  if (node.opset < 7) {
    node.trains = !node.flag("is_test");
  } else if (!is_told) {
    node.trains = node.has_input(2) && any(node.stored[2]).item<bool>();
  }
  // No two runtimes draw the same numbers from one seed.
  node.require(!node.find<int64_t>("seed") || node.trains == false, "that trains with a seed");
  return
      [is_told, fixed = node.number("ratio", 0.5), wants_mask = node.wants(1)](In in) -> Tensors {
        const double ratio = in[1].defined() ? in[1].item<double>() : fixed;
        const bool training = is_told ? in[2].item<bool>() : in.training;
        if (!wants_mask) return {dropout(in[0], ratio, training)};
        const Tensor factors = dropout(ones_like(in[0]), ratio, training);
        return {in[0] * factors, factors != 0};
      };
}

constexpr Operator kOperators[] = {
    {"Celu", "X", map_celu},
    {"Dropout", "Xss", map_dropout, 2},
    {"Elu", "X", map_elu},
    {"Gelu", "X", map_gelu},
    {"HardSigmoid", "X", map_hard_sigmoid},
    {"HardSwish", "X", unary<hardswish>},
    {"Hardmax", "S", along_axis<hardmax>},
    {"LeakyRelu", "X", map_leaky_relu},
    {"LogSoftmax", "X", along_axis<log_softmax>},
    {"Mish", "X", unary<mish>},
    {"PRelu", "XW", map_prelu},
    {"Relu", "X", map_relu},
    {"Selu", "X", map_selu},
    {"Shrink", "X", map_shrink},
    {"Sigmoid", "X", unary<sigmoid>},
    {"Softmax", "X", along_axis<softmax>},
    {"Softplus", "X", [](Setup&) -> Kernel { return [](In in) { return softplus(in[0]); }; }},
    {"Softsign", "X", unary<softsign>},
    {"Swish", "X", map_swish},
    {"Tanh", "X", unary<tanh>},
    {"ThresholdedRelu", "X", map_thresholded_relu},
};

}  // namespace

Operators activation_operators() { return kOperators; }

}  // namespace spool::io::onnx
