#include <cmath>
#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

using Reducer = Tensor (*)(const Tensor& x, const Ints& axes, bool keepdim);

// Spool leaves these undefined for integers, where ONNX rounds their results towards zero.
Tensor as_real(const Tensor& x) { return is_floating(x.dtype()) ? x : cast(x, DType::Float64); }

// The extreme of no elements is the other end of the dtype's range.
template <bool kLargest>
Tensor extreme(const Tensor& x, const Ints& axes, bool keepdim) {
  if (x.numel() > 0) return kLargest ? max(x, axes, keepdim) : min(x, axes, keepdim);
  return visit_dtype(x.dtype(), [&]<class T> {
    const Shape shape = sum(x, axes, keepdim).shape();
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return broadcast_to(tensor<T>({kLargest ? Limits::min() : Limits::max()}, {}), shape);
    } else {
      return full(shape, kLargest ? -HUGE_VAL : HUGE_VAL);
    }
  });
}

Tensor average(const Tensor& x, const Ints& axes, bool keepdim) {
  return mean(as_real(x), axes, keepdim);
}

Tensor l1(const Tensor& x, const Ints& axes, bool keepdim) { return sum(abs(x), axes, keepdim); }

Tensor l2(const Tensor& x, const Ints& axes, bool keepdim) {
  return norm(as_real(x), 2, axes, keepdim);
}

Tensor log_sum(const Tensor& x, const Ints& axes, bool keepdim) {
  return log(sum(as_real(x), axes, keepdim));
}

Tensor sum_square(const Tensor& x, const Ints& axes, bool keepdim) {
  return sum(square(x), axes, keepdim);
}

template <Reducer kOp>
Kernel reduce(Setup& node) {
  return [fixed = node.list("axes"), keepdim = node.flag("keepdims", true),
          none_means_none = node.flag("noop_with_empty_axes")](In in) {
    const Dims axes = in.list(1, fixed);
    // Even then, the steps before and after the reduction, such as squaring, still apply.
    const bool reduces = !axes.empty() || !none_means_none;
    return cast(reduces ? kOp(in[0], axes, keepdim) : kOp(unsqueeze(in[0], 0), 0, false),
                in[0].dtype());
  };
}

template <Tensor (*kOp)(const Tensor&, std::optional<int64_t>, bool)>
Kernel position(Setup& node) {
  return [axis = node.integer("axis", 0), keepdim = node.flag("keepdims", true),
          last = node.flag("select_last_index")](In in) {
    if (!last) return kOp(in[0], axis, keepdim);
    return in[0].size(axis) - 1 - kOp(flip(in[0], axis), axis, keepdim);
  };
}

template <Tensor (*kOp)(const Tensor&, int64_t, const ScanOptions&)>
Kernel scan(Setup& node) {
  return [options = ScanOptions{node.flag("exclusive"), node.flag("reverse")}](In in) {
    return cast(kOp(in[0], in[1].item<int64_t>(), options), in[0].dtype());
  };
}

Kernel map_top_k(Setup& node) {
  node.flag("sorted");  // Without it any order will do.
  const int64_t fixed = node.has_input(1) ? 0 : node.need<int64_t>("k");
  return [fixed, axis = node.integer("axis", -1), largest = node.flag("largest", true)](In in) {
    const Sorted top = topk(in[0], in[1].defined() ? in[1].item<int64_t>() : fixed, axis, largest);
    return Tensors{top.values, top.indices};
  };
}

Reduction loss_reduction(Setup& node) {
  using enum Reduction;
  return std::array{Mean, Sum, None}[node.choice("reduction", {"mean", "sum", "none"})];
}

Kernel map_nll(Setup& node) {
  return [ignored = node.integer("ignore_index", INT64_MIN), how = loss_reduction(node)](In in) {
    return nll_loss(in[0], in[1], {in[2], ignored, how});
  };
}

Kernel map_cross_entropy(Setup& node) {
  return [ignored = node.integer("ignore_index", INT64_MIN), how = loss_reduction(node),
          wants_log_probs = node.wants(1)](In in) {
    return Tensors{cross_entropy(in[0], in[1], {in[2], ignored, how}),
                   wants_log_probs ? log_softmax(in[0], 1) : Tensor()};
  };
}

constexpr Operator kOperators[] = {
    {"ArgMax", "S", position<argmax>},
    {"ArgMin", "S", position<argmin>},
    {"CumProd", "XS", scan<cumprod>},
    {"CumSum", "XS", scan<cumsum>},
    {"NegativeLogLikelihoodLoss", "XSs", map_nll},
    {"ReduceL1", "Xs", reduce<l1>},
    {"ReduceL2", "Xs", reduce<l2>},
    {"ReduceLogSum", "Xs", reduce<log_sum>},
    {"ReduceLogSumExp", "Xs", reduce<logsumexp>},
    {"ReduceMax", "Xs", reduce<extreme<true>>},
    {"ReduceMean", "Xs", reduce<average>},
    {"ReduceMin", "Xs", reduce<extreme<false>>},
    {"ReduceProd", "Xs", reduce<prod>},
    {"ReduceSum", "Xs", reduce<sum>},
    {"ReduceSumSquare", "Xs", reduce<sum_square>},
    {"SoftmaxCrossEntropyLoss", "XSs", map_cross_entropy, 2},
    {"TopK", "Xs", map_top_k, 2},
};

}  // namespace

Operators reduction_operators() { return kOperators; }

}  // namespace spool::io::onnx
