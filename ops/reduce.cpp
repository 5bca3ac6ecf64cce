#include <spool/kernels/binary.hpp>
#include <spool/ops/internal/elementwise.hpp>
#include <spool/ops/internal/reduced.hpp>

namespace spool {
namespace {

using kernels::Fold;

void check_ordered(std::string_view op, const Tensor& x, const Reduced& reduced) {
  check_real(op, x.dtype());
  check(reduced.count > 0, "{}: axes {} of {} hold no element", op, reduced.axes, x.shape());
}

struct Sum final : ReductionOp {
  Sum(std::string_view name, const Reduced& reduced, bool average)
      : ReductionOp(name, reduced), average(average) {}
  Tensors forward(const Tensors& in) override {
    const Tensor total = fold(Fold::Sum, in[0]);
    if (average) total /= reduced.count;
    return {output(total, total_type(in[0].dtype()))};
  }
  Tensors backward(const Tensors& grads) override {
    return {broadcast_to(aligned(average ? grads[0] / reduced.count : grads[0]), input_shape(0))};
  }

  bool average;
};

struct Prod final : ReductionOp {
  explicit Prod(const Reduced& reduced) : ReductionOp("prod", reduced) {}
  Tensors forward(const Tensors& in) override {
    save(in[0]);
    const Tensor y = fold(Fold::Prod, in[0]);
    if (is_recorded()) save(clone(y));  // The output may be changed in place.
    return {output(y, total_type(in[0].dtype()))};
  }
  Tensors backward(const Tensors& grads) override {
    Tensor x = conj(saved(0));
    if (!is_grad_enabled() && is_floating(x.dtype())) {
      // Dividing is right unless a product, or its share of the gradient, has lost its digits.
      const Tensor y = saved(1);
      const Tensor scaled = aligned(grads[0]) * y;
      const auto is_moderate = [](Arg v) { return (abs(v) > 1e-30) & isfinite(v); };
      if (all(is_moderate(y) & (is_moderate(scaled) | (aligned(grads[0]) == 0))).item<bool>()) {
        return {cast(scaled / x, x.dtype())};
      }
    }
    // The product of all the others, one axis at a time.
    Tensor result = aligned(grads[0]);
    for (const int64_t axis : reduced.axes) {
      result = result * cumprod(x, axis, {.exclusive = true}) *
               cumprod(x, axis, {.exclusive = true, .reverse = true});
      if (axis != reduced.axes.back()) x = prod(x, axis, true);
    }
    return {result};
  }
};

struct Extreme final : ReductionOp {
  Extreme(std::string_view name, Fold which, const Reduced& reduced)
      : ReductionOp(name, reduced), which(which) {}
  Tensors forward(const Tensors& in) override {
    check_ordered(name(), in[0], reduced);
    const Tensor y = output(fold(which, in[0]), in[0].dtype());
    save(in[0]);
    save(y);
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor x = saved(0);
    const Tensor chosen =
        map_unrecorded(kernels::equal_or_nan, {x.array(), aligned(saved(1)).array()}, x, x.dtype());
    const Tensor share = cast(aligned(grads[0]) / fold(Fold::Sum, chosen), x.dtype());
    return {is_grad_enabled() ? chosen * share : chosen *= share};
  }

  Fold which;
};

struct ArgExtreme final : ReductionOp {
  ArgExtreme(std::string_view name, Fold which, const Reduced& reduced)
      : ReductionOp(name, reduced), which(which) {}
  Tensors forward(const Tensors& in) override {
    check_ordered(name(), in[0], reduced);
    const bool whole = reduced.axes.size() != 1;
    const Tensor x = whole ? flatten(in[0]) : in[0];
    return {output(Tensor(kernels::arg_reduce(which, x.array(), whole ? 0 : reduced.axes[0])),
                   DType::Int64)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  Fold which;
};

// Of no element at all, Min gives a positive number and Max does not.
struct Quantifier final : ReductionOp {
  Quantifier(std::string_view name, Fold which, const Reduced& reduced)
      : ReductionOp(name, reduced), which(which) {}
  Tensors forward(const Tensors& in) override {
    return {output(fold(which, cast(in[0], DType::Bool)) > 0, DType::Bool)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  Fold which;
};

Tensor find_extreme(std::string_view op, Fold fold, const Tensor& x, std::optional<int64_t> dim,
                    bool keepdim) {
  return apply<ArgExtreme>({x}, op, fold, Reduced(op, x, dim ? Dims{*dim} : Dims(), keepdim));
}

}  // namespace

Tensor sum(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Sum>({x}, "sum", Reduced("sum", x, dims, keepdim), false);
}

Tensor prod(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Prod>({x}, Reduced("prod", x, dims, keepdim));
}

Tensor mean(const Tensor& x, const Ints& dims, bool keepdim) {
  if (x.dtype() != DType::Complex64) check_floating("mean", x);
  return apply<Sum>({x}, "mean", Reduced("mean", x, dims, keepdim), true);
}

Tensor min(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Extreme>({x}, "min", Fold::Min, Reduced("min", x, dims, keepdim));
}

Tensor max(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Extreme>({x}, "max", Fold::Max, Reduced("max", x, dims, keepdim));
}

Tensor argmin(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return find_extreme("argmin", Fold::Min, x, dim, keepdim);
}

Tensor argmax(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return find_extreme("argmax", Fold::Max, x, dim, keepdim);
}

Tensor all(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Quantifier>({x}, "all", Fold::Min, Reduced("all", x, dims, keepdim));
}

Tensor any(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Quantifier>({x}, "any", Fold::Max, Reduced("any", x, dims, keepdim));
}

bool allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  check(rtol >= 0 && atol >= 0, "allclose: rtol {} and atol {} must not be negative", rtol, atol);
  broadcast_shapes("allclose", a.shape(), b.shape());
  const NoGrad unrecorded;
  const DType common = result_type(a, b);
  const DType dtype = is_differentiable(common) ? kernels::compute_type(common) : DType::Float64;
  const Tensor actual = cast(a, dtype);
  const Tensor wanted = cast(b, dtype);
  const Tensor error = abs(actual - wanted);
  Tensor close = (actual == wanted) | (isfinite(error) & (error <= atol + rtol * abs(wanted)));
  if (equal_nan) close = close | (isnan(actual) & isnan(wanted));
  return all(close).item<bool>();
}

}  // namespace spool
