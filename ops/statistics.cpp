#include <cmath>
#include <spool/ops/internal/elementwise.hpp>
#include <spool/ops/internal/reduced.hpp>

namespace spool {
namespace {

using kernels::Fold;

struct Variance final : ReductionOp {
  Variance(std::string_view name, const Reduced& reduced, double correction, bool root)
      : ReductionOp(name, reduced), correction(correction), root(root) {}
  Tensors forward(const Tensors& in) override {
    const auto count = std::max<int64_t>(reduced.count, 1);
    const Tensor centred = in[0] - fold(Fold::Sum, in[0]) / count;
    // The second term takes out what rounding the mean put in, which matters at large offsets.
    const Tensor squares =
        fold(Fold::SumOfSquares, centred) - square(fold(Fold::Sum, centred)) / count;
    const Tensor variance = relu(squares) / freedom();
    const Tensor y = output(root ? sqrt(variance) : variance, in[0].dtype());
    save(in[0]);
    save(root ? y : Tensor());
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor x = saved(0);
    const Tensor scale = root ? quotient_or_zero(grads[0], saved(1)) : 2 * grads[0];
    return {(x - mean(x, reduced.axes, true)) * aligned(scale / freedom())};
  }
  Attributes attributes() const override {
    return {{"dims", reduced.axes}, {"correction", correction}};
  }

  double freedom() const { return std::max(static_cast<double>(reduced.count) - correction, 0.0); }

  double correction;
  bool root;
};

struct Norm final : ReductionOp {
  Norm(const Reduced& reduced, double p) : ReductionOp("norm", reduced), p(p) {}
  Tensors forward(const Tensors& in) override {
    const Tensor& x = in[0];
    const Tensor y = output(p == 2 ? sqrt(fold(Fold::SumOfSquares, x))
                                   : pow(fold(Fold::Sum, pow(abs(widened(x)), p)), 1 / p),
                            x.dtype());
    save(x);
    save(y);
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor x = saved(0);
    if (p == 2) return {x * aligned(quotient_or_zero(grads[0], saved(1)))};
    const Tensor ratio = quotient_or_zero(abs(x), aligned(saved(1)));
    const Tensor flat = ratio == 0;
    return {where(flat, 0, sign(x) * pow(where(flat, 1, ratio), p - 1) * aligned(grads[0]))};
  }
  Attributes attributes() const override { return {{"dims", reduced.axes}, {"p", p}}; }

  double p;
};

struct LogSumExp final : ReductionOp {
  explicit LogSumExp(const Reduced& reduced) : ReductionOp("logsumexp", reduced) {}
  Tensors forward(const Tensors& in) override {
    const Tensor largest = fold(Fold::Max, in[0]);
    const Tensor shift = where(isinf(largest), 0, largest);
    const Tensor y = output(log(fold(Fold::Sum, exp(in[0] - shift))) + shift, in[0].dtype());
    save(in[0]);
    save(y);
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    return {aligned(grads[0]) * exp(saved(0) - aligned(saved(1)))};
  }
};

Tensor spread(std::string_view op, const Tensor& x, const Ints& dims,
              const VarianceOptions& options, bool root) {
  check_floating(op, x);
  const Reduced reduced(op, x, dims, options.keepdim);
  return cast(apply<Variance>({widened(x)}, op, reduced, options.correction, root), x.dtype());
}

}  // namespace

Tensor var(const Tensor& x, const Ints& dims, const VarianceOptions& options) {
  return spread("var", x, dims, options, false);
}

Tensor stddev(const Tensor& x, const Ints& dims, const VarianceOptions& options) {
  return spread("stddev", x, dims, options, true);
}

Tensor norm(const Tensor& x, double p, const Ints& dims, bool keepdim) {
  if (x.dtype() == DType::Complex64) return norm(abs(x), p, dims, keepdim);
  check_floating("norm", x);
  check(!std::isnan(p), "norm: p is NaN");
  const Reduced reduced("norm", x, dims, keepdim);
  if (p == 0) return sum(abs(sign(where(isnan(x), 1, x))), dims, keepdim);
  if (p == 1) return sum(abs(x), dims, keepdim);
  if (!std::isinf(p)) return apply<Norm>({x}, reduced, p);
  check(reduced.count > 0, "norm: axes {} of {} hold no element", reduced.axes, x.shape());
  return p > 0 ? max(abs(x), dims, keepdim) : min(abs(x), dims, keepdim);
}

Tensor logsumexp(const Tensor& x, const Ints& dims, bool keepdim) {
  const Tensor real = cast(x, at_least_floating(x.dtype()));
  check_floating("logsumexp", real);
  return cast(apply<LogSumExp>({widened(real)}, Reduced("logsumexp", x, dims, keepdim)),
              real.dtype());
}

}  // namespace spool
