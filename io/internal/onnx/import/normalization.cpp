#include <spool/io/internal/onnx/import/operator.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::io::onnx {
namespace {

double epsilon_of(Setup& node) {
  node.only("stash_type", code_of(DType::Float32));
  return node.number("epsilon", 1e-5);
}

// The new running statistics as ONNX defines them, for a graph that passes them on.
Tensors with_statistics(const Tensor& y, In in, double momentum) {
  if (!in.training) return {y, in[3], in[4]};
  const NoGrad no_grad;
  const Dims axes = Dims::iota(in[0].dim()).erased(1);
  const auto moved = [&](const Tensor& running, const Tensor& batch) {
    return cast(scaled_add(momentum, running, 1 - momentum, batch), running.dtype());
  };
  return {y, moved(in[3], mean(in[0], axes)), moved(in[4], var(in[0], axes, {.correction = 0}))};
}

Kernel map_batch_norm(Setup& node) {
  node.only("spatial", 1);
  if (node.opset < 7) {
    node.trains = !node.flag("is_test");
  } else {
    node.trains = node.opset < 14 ? node.node.outputs.size() > 1 : node.flag("training_mode");
  }
  const bool passes_on = node.wants(1) || node.wants(2);
  const bool is_stored = node.stored[3].defined() && node.stored[4].defined();
  // Statistics that the graph computes have nowhere to be updated.
  if (!is_stored && !*node.trains) node.trains.reset();
  const double momentum = node.number("momentum", 0.9);
  const auto arguments = [is_updated = is_stored && !passes_on, momentum,
                          eps = node.number("epsilon", 1e-5),
                          activation = node.absorb_activation()](In in) {
    const auto running = [&](std::size_t i) {
      return in.training && !is_updated ? clone(detach(in[i])) : detach(in[i]);
    };
    return NormArguments{
        running(3), running(4), in[1], in[2], {in.training, 1 - momentum, eps, activation}};
  };
  if (!passes_on)
    node.join = [=](ConvChain& chain, In in) { return chain.add_batch_norm(arguments(in)); };
  return [=](In in) {
    const NormArguments a = arguments(in);
    const Tensor y = batch_norm(in[0], a.running_mean, a.running_var, a.weight, a.bias, a.options);
    return passes_on ? with_statistics(y, in, momentum) : Tensors{y};
  };
}

// The weight and the bias may be of any shapes that broadcast, but nearly always are `shape`.
template <class Normalize>
Tensor with_affine(In in, const Shape& shape, const Normalize& normalize) {
  const bool fits = in[1].shape() == shape && (!in[2].defined() || in[2].shape() == shape);
  if (fits) return normalize(in[1], in[2]);
  const Tensor scaled = normalize(Tensor(), Tensor()) * in[1];
  return in[2].defined() ? scaled + in[2] : scaled;
}

Dims from_axis(const Dims& dims, int64_t axis) {
  return dims.slice(normalize_axis("axis", axis, dims.size()), dims.size());
}

Kernel map_layer_norm(Setup& node) {
  return [eps = epsilon_of(node), axis = node.integer("axis", -1),
          wants_statistics = node.wants(1) || node.wants(2)](In in) -> Tensors {
    const Shape shape = from_axis(in[0].shape(), axis);
    const Tensor y = with_affine(in, shape, [&](const Tensor& weight, const Tensor& bias) {
      return layer_norm(in[0], shape, weight, bias, eps);
    });
    if (!wants_statistics) return {y};
    const Tensor x = cast(in[0], DType::Float32);
    const Dims axes = from_axis(Dims::iota(x.dim()), axis);
    return {y, mean(x, axes, true), rsqrt(var(x, axes, {.correction = 0, .keepdim = true}) + eps)};
  };
}

Kernel map_rms_norm(Setup& node) {
  return [eps = epsilon_of(node), axis = node.integer("axis", -1)](In in) {
    const Shape shape = from_axis(in[0].shape(), axis);
    const Tensor y = with_affine(in, shape, [&](const Tensor& weight, const Tensor& /*bias*/) {
      return rms_norm(in[0], shape, weight, eps);
    });
    return cast(y, in[1].dtype());
  };
}

Kernel map_group_norm(Setup& node) {
  const auto groups = node.need<int64_t>("num_groups", 1);
  node.require(groups > 0, "with num_groups = {}", groups);
  return [groups, eps = epsilon_of(node)](In in) {
    // Before opset 21, the weight and the bias had one value for each group.
    const auto per_channel = [&](const Tensor& values) {
      return values.numel() == in[0].size(1) ? values
                                             : repeat_interleave(values, in[0].size(1) / groups);
    };
    return group_norm(in[0], groups, per_channel(in[1]), per_channel(in[2]), eps);
  };
}

Kernel map_instance_norm(Setup& node) {
  return [eps = node.number("epsilon", 1e-5)](In in) {
    return group_norm(in[0], in[0].size(1), in[1], in[2], eps);
  };
}

Kernel map_lrn(Setup& node) {
  const LocalResponseNormOptions options{node.number("alpha", 1e-4), node.number("beta", 0.75),
                                         node.number("bias", 1)};
  return [options, size = node.need<int64_t>("size")](In in) {
    if (size % 2 == 1) return local_response_norm(in[0], size, options);
    // An even window reaches further ahead in ONNX, and further back in PyTorch.
    return flip(local_response_norm(flip(in[0], 1), size, options), 1);
  };
}

Kernel map_lp_norm(Setup& node) {
  return [p = node.integer("p", 2), axis = node.integer("axis", -1)](In in) {
    const Tensor length = norm(in[0], static_cast<double>(p), axis, true);
    return in[0] / where(length == 0, 1, length);
  };
}

Kernel map_mean_variance_norm(Setup& node) {
  return [axes = Dims(node.find<List>("axes").value_or(List{0, 2, 3}))](In in) {
    const Tensor spread = stddev(in[0], axes, {.correction = 0, .keepdim = true});
    return (in[0] - mean(in[0], axes, true)) / (spread + 1e-9);
  };
}

constexpr Operator kOperators[] = {
    {"BatchNormalization", "XWWRR", map_batch_norm, 3},
    {"GroupNormalization", "XWW", map_group_norm},
    {"InstanceNormalization", "XWW", map_instance_norm},
    {"LRN", "X", map_lrn},
    {"LayerNormalization", "XWw", map_layer_norm, 3},
    {"LpNormalization", "X", map_lp_norm},
    {"MeanVarianceNormalization", "X", map_mean_variance_norm},
    {"RMSNormalization", "XW", map_rms_norm},
};

}  // namespace

Operators normalization_operators() { return kOperators; }

}  // namespace spool::io::onnx
