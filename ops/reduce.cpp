#include <spool/kernels/copy.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using kernels::Fold;

// The axes that a reduction removes, and the shapes on either side of it.
struct Reduced {
  Reduced(std::string_view op, const Tensor& x, const Dims& dims, bool keepdim)
      : axes(normalize_axes(op, dims, std::max<int64_t>(x.dim(), 1))), kept_shape(x.shape()) {
    if (dims.empty() || x.dim() == 0) axes = Dims::iota(x.dim());
    for (int64_t axis = 0; axis < x.dim(); ++axis) {
      if (axes.contains(axis)) count *= std::exchange(kept_shape[axis], 1);
      if (keepdim || !axes.contains(axis)) shape.push_back(kept_shape[axis]);
    }
  }

  /// A kernel's result, which has kept_shape, as the op's output.
  Tensor output(const Array& folded, DType dtype) const {
    return reshape(Tensor(kernels::with_dtype(folded, dtype)), shape);
  }

  Dims axes;
  Shape kept_shape;
  Shape shape;
  int64_t count = 1;
};

void check_ordered(std::string_view op, const Tensor& x, const Reduced& reduced) {
  check(x.dtype() != DType::Complex64, "{}: is not defined for {}", op, x.dtype());
  check(reduced.count > 0, "{}: axes {} of {} hold no element", op, reduced.axes, x.shape());
}

struct Sum final : Function {
  Sum(std::string_view name, const Reduced& reduced, bool average)
      : Function(name), reduced(reduced), average(average) {}
  Tensors forward(const Tensors& in) override {
    const Tensor total(kernels::reduce(Fold::Sum, in[0].array(), reduced.axes));
    if (average) total /= reduced.count;
    const DType dtype = is_differentiable(in[0].dtype()) ? in[0].dtype() : DType::Int64;
    return {reduced.output(total.array(), dtype)};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor each = average ? grads[0] / reduced.count : grads[0];
    return {broadcast_to(reshape(each, reduced.kept_shape), input_shape(0))};
  }
  Attributes attributes() const override { return {{"dims", reduced.axes}}; }

  Reduced reduced;
  bool average;
};

struct Extreme final : Function {
  Extreme(std::string_view name, Fold fold, const Reduced& reduced)
      : Function(name), fold(fold), reduced(reduced) {}
  Tensors forward(const Tensors& in) override {
    check_ordered(name(), in[0], reduced);
    const Tensor y =
        reduced.output(kernels::reduce(fold, in[0].array(), reduced.axes), in[0].dtype());
    save(in[0]);
    save(y);
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor x = saved(0);
    const Tensor chosen = where(x != x, true, x == reshape(saved(1), reduced.kept_shape));
    const Tensor ties = sum(chosen, reduced.axes, true);
    return {where(chosen, reshape(grads[0], reduced.kept_shape) / ties, 0)};
  }
  Attributes attributes() const override { return {{"dims", reduced.axes}}; }

  Fold fold;
  Reduced reduced;
};

struct ArgExtreme final : Function {
  ArgExtreme(std::string_view name, Fold fold, const Reduced& reduced)
      : Function(name), fold(fold), reduced(reduced) {}
  Tensors forward(const Tensors& in) override {
    check_ordered(name(), in[0], reduced);
    const bool whole = reduced.axes.size() != 1;
    const Tensor x = whole ? flatten(in[0]) : in[0];
    return {reduced.output(kernels::arg_reduce(fold, x.array(), whole ? 0 : reduced.axes[0]),
                           DType::Int64)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
  Attributes attributes() const override { return {{"dims", reduced.axes}}; }

  Fold fold;
  Reduced reduced;
};

Tensor find_extreme(std::string_view op, Fold fold, const Tensor& x, std::optional<int64_t> dim,
                    bool keepdim) {
  return apply<ArgExtreme>({x}, op, fold, Reduced(op, x, dim ? Dims{*dim} : Dims(), keepdim));
}

}  // namespace

Tensor sum(const Tensor& x, const Ints& dims, bool keepdim) {
  return apply<Sum>({x}, "sum", Reduced("sum", x, dims, keepdim), false);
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

}  // namespace spool
