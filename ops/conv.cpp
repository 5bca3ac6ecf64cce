#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/conv/conv.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The sum of y * conv(x, weight) is linear in each of the three. The convolution and its two
// gradients are that sum's derivatives, so one op gives them all, to any order.
enum Role : std::uint8_t { kX, kWeight, kY };

struct ConvPlan {
  std::string_view name;
  kernels::ConvGeometry geometry;
  std::array<Shape, 3> shapes;

  Array empty(Role role, DType dtype) const {
    const Shape& shape = shapes[role];
    return role == kWeight ? Array::empty(shape, dtype)
                           : Array::empty(shape, channels_last_strides(shape), dtype);
  }
  Attributes attributes() const {
    return {{"stride", geometry.stride},
            {"padding", geometry.padding},
            {"dilation", geometry.dilation},
            {"groups", geometry.groups}};
  }
};

// Of the inputs (x, weight, y), the one in `role` is undefined, and is what the op computes.
struct ConvDerivative final : Function {
  ConvDerivative(const ConvPlan& plan, Role role) : Function(plan.name), plan(plan), role(role) {}
  Tensors forward(const Tensors& in) override {
    const Array out = plan.empty(role, in[(role + 1) % 3].dtype());
    const Array& x = array_or_none(in[kX]);
    const Array& weight = array_or_none(in[kWeight]);
    if (role == kY) {
      kernels::conv_forward({x, weight, out}, {}, false, plan.geometry);
    } else {
      kernels::conv_backward(
          {role == kX ? out : Array(), role == kWeight ? out : Array(), in[kY].array()}, x, weight,
          plan.geometry);
    }
    for (const Tensor& input : in) save(input);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    Tensors result;
    for (const Role wanted : {kX, kWeight, kY}) {
      Tensors others{saved(kX), saved(kWeight), saved(kY)};
      others[role] = grads[0];
      others[wanted] = Tensor();
      result.push_back(needs_grad(wanted) ? apply<ConvDerivative>(others, plan, wanted) : Tensor());
    }
    return result;
  }
  Attributes attributes() const override { return plan.attributes(); }

  ConvPlan plan;
  Role role;
};

// (x, weight, bias) -> y, with the bias and activation fused, and both gradients in one kernel.
struct Conv final : Function {
  Conv(const ConvPlan& plan, Activation activation)
      : Function(plan.name), plan(plan), activation(activation) {}
  Tensors forward(const Tensors& in) override {
    const Tensor y(plan.empty(kY, in[0].dtype()));
    kernels::conv_forward({in[0].array(), in[1].array(), y.array()}, array_or_none(in[2]),
                          activation == Activation::ReLU, plan.geometry);
    save(needs_grad(1) ? in[0] : Tensor());
    save(needs_grad(0) ? in[1] : Tensor());
    save(activation != Activation::None ? y : Tensor());
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor grad = activation_backward(activation, grads[0], saved(2));
    Tensors result{{}, {}, needs_grad(2) ? sum(grad, Dims::iota(grad.dim()).erased(1)) : Tensor()};
    if (is_grad_enabled()) {
      if (needs_grad(0)) result[0] = apply<ConvDerivative>({{}, saved(1), grad}, plan, kX);
      if (needs_grad(1)) result[1] = apply<ConvDerivative>({saved(0), {}, grad}, plan, kWeight);
      return result;
    }
    if (needs_grad(0)) result[0] = Tensor(plan.empty(kX, grad.dtype()));
    if (needs_grad(1)) result[1] = Tensor(plan.empty(kWeight, grad.dtype()));
    kernels::conv_backward({array_or_none(result[0]), array_or_none(result[1]), grad.array()},
                           array_or_none(saved(0)), array_or_none(saved(1)), plan.geometry);
    return result;
  }
  Attributes attributes() const override {
    Attributes all = plan.attributes();
    all.push_back({"relu", int64_t{activation == Activation::ReLU}});
    return all;
  }

  ConvPlan plan;
  Activation activation;
};

ConvPlan plan_conv(std::string_view op, const Shape& x, const Shape& weight,
                   const ConvOptions& options) {
  const int64_t rank = x.size() - 2;
  const int64_t groups = options.groups;
  check(groups > 0 && weight[0] % groups == 0,
        "{}: the {} output channels do not divide into {} groups", op, weight[0], groups);
  check(x[1] == weight[1] * groups,
        "{}: input {} has {} channels, but weight {} with groups = {} expects {}", op, x, x[1],
        weight, groups, weight[1] * groups);
  check(weight.product() > 0 && x.erased(0).product() > 0,
        "{}: input {} or weight {} is empty; only the batch may be", op, x, weight);

  ConvPlan plan{op,
                {per_axis(op, "stride", options.stride, rank, 1),
                 per_axis(op, "dilation", options.dilation, rank, 1),
                 per_axis(op, "padding", options.padding.before, rank, 0), groups},
                {x, weight, {x[0], weight[0]}}};
  const Dims after = per_axis(op, "padding", options.padding.after, rank, 0);
  kernels::ConvGeometry& g = plan.geometry;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t size = x[i + 2];
    const int64_t reach = (weight[i + 2] - 1) * g.dilation[i] + 1;
    int64_t padded = size + g.padding[i] + after[i];
    if (options.padding.same) {
      padded = std::max(size, (ceil_div(size, g.stride[i]) - 1) * g.stride[i] + reach);
      g.padding[i] = (padded - size) / 2;
    }
    check(
        reach <= padded,
        "{}: weight {} with dilation {} spans {} on axis {}, but input {} has only {} with padding",
        op, weight, g.dilation, reach, i + 2, x, padded);
    plan.shapes[kY].push_back((padded - reach) / g.stride[i] + 1);
  }
  return plan;
}

Tensor convolve(std::string_view op, int64_t rank, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const ConvOptions& options) {
  check(weight.dim() == rank + 2 && (x.dim() == rank + 2 || x.dim() == rank + 1),
        "{}: input {} and weight {} need {} axes, or the input one fewer", op, x.shape(),
        weight.shape(), rank + 2);
  if (x.dim() == rank + 1) return convolve(op, rank, unsqueeze(x, 0), weight, bias, options)[0];
  if (bias.defined()) {
    check(bias.shape() == Shape{weight.size(0)}, "{}: bias {} does not fit weight {}", op,
          bias.shape(), weight.shape());
  }
  check_floating(op, x);
  check_same_dtype(op, x, weight);
  check_same_dtype(op, x, bias);
  return cast(apply<Conv>({widened(x), widened(weight), widened(bias)},
                          plan_conv(op, x.shape(), weight.shape(), options), options.activation),
              x.dtype());
}

}  // namespace

Padding::Padding(const char* mode) : same(std::string_view(mode) == "same") {
  check(same || std::string_view(mode) == "valid", R"(padding "{}" is neither "same" nor "valid")",
        mode);
}

Padding Padding::sides(const Ints& before, const Ints& after) {
  Padding padding(before);
  padding.after = after;
  return padding;
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv2d", 2, x, weight, bias, options);
}

}  // namespace spool
