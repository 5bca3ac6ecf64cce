#include <spool/ops/internal/plans.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The sum of y * conv(x, weight) is linear in each of the three. The convolution and its two
// gradients are that sum's derivatives, so one op gives them all, to any order.
enum Role : std::uint8_t { kX, kWeight, kY };

struct ConvPlan {
  std::string_view name;
  kernels::ConvGeometry geometry;

  Array empty(Role role, DType dtype) const {
    const Shape shape = std::array{geometry.x, geometry.weight, geometry.y}[role];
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
    kernels::Convolution conv{.geometry = plan.geometry,
                              .x = array_or_none(in[kX]),
                              .weight = array_or_none(in[kWeight])};
    if (role == kY) {
      conv.y = out;
      kernels::conv_forward(conv);
    } else {
      kernels::ConvGradients grads{.y = in[kY].array()};
      (role == kX ? grads.x : grads.weight) = out;
      kernels::conv_backward(grads, conv);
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
    kernels::conv_forward({.geometry = plan.geometry,
                           .x = in[0].array(),
                           .weight = in[1].array(),
                           .bias = array_or_none(in[2]),
                           .relu = activation == Activation::ReLU,
                           .y = y.array()});
    save(needs_grad(1) ? in[0] : Tensor());
    save(needs_grad(0) ? in[1] : Tensor());
    save(activation != Activation::None ? y : Tensor());
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    Tensors result{{}, {}, {}};
    if (is_grad_enabled()) {
      const Tensor grad = activation_backward(activation, grads[0], saved(2));
      if (needs_grad(0)) result[0] = apply<ConvDerivative>({{}, saved(1), grad}, plan, kX);
      if (needs_grad(1)) result[1] = apply<ConvDerivative>({saved(0), {}, grad}, plan, kWeight);
      if (needs_grad(2)) result[2] = sum(grad, Dims::iota(grad.dim()).erased(1));
      return result;
    }
    const DType dtype = grads[0].dtype();
    if (needs_grad(0)) result[0] = Tensor(plan.empty(kX, dtype));
    if (needs_grad(1)) result[1] = Tensor(plan.empty(kWeight, dtype));
    if (needs_grad(2)) result[2] = empty(input_shape(2), dtype);
    kernels::conv_backward({.y = grads[0].array(),
                            .x = array_or_none(result[0]),
                            .weight = array_or_none(result[1]),
                            .bias = array_or_none(result[2])},
                           {.geometry = plan.geometry,
                            .x = array_or_none(saved(0)),
                            .weight = array_or_none(saved(1)),
                            .relu = activation == Activation::ReLU,
                            .y = array_or_none(saved(2))});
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

Tensor convolve_batch(std::string_view op, const Tensor& x, const Tensor& weight,
                      const Tensor& bias, const ConvOptions& options) {
  const ConvPlan plan{op, plan_conv(op, x.shape(), weight, bias, options)};
  return apply<Conv>({x, weight, bias}, plan, options.activation);
}

Tensor convolve_batch(std::string_view op, const Tensor& x, const Tensor& weight,
                      const Tensor& bias, const ConvTransposeOptions& options) {
  const ConvPlan plan{op, plan_conv_transpose(op, x.shape(), weight, bias, options)};
  const Tensor y = apply<ConvDerivative>({{}, weight, x}, plan, kX);
  return bias.defined() ? y + along_channels(bias, y.dim()) : y;
}

template <class Options>
Tensor convolve(std::string_view op, int64_t rank, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const Options& options) {
  check(weight.dim() == rank + 2 && (x.dim() == rank + 2 || x.dim() == rank + 1),
        "{}: input {} and weight {} need {} axes, or the input one fewer", op, x.shape(),
        weight.shape(), rank + 2);
  if (x.dim() == rank + 1) {
    return squeeze(convolve(op, rank, unsqueeze(x, 0), weight, bias, options), 0);
  }
  check_floating(op, x);
  check_same_dtype(op, x, weight);
  check_same_dtype(op, x, bias);
  return cast(convolve_batch(op, widened(x), widened(weight), widened(bias), options), x.dtype());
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

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv1d", 1, x, weight, bias, options);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv2d", 2, x, weight, bias, options);
}

Tensor conv3d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv3d", 3, x, weight, bias, options);
}

Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve("conv_transpose1d", 1, x, weight, bias, options);
}

Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve("conv_transpose2d", 2, x, weight, bias, options);
}

Tensor conv_transpose3d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve("conv_transpose3d", 3, x, weight, bias, options);
}

}  // namespace spool
