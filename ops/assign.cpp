#include <spool/autograd/internal/overwrite.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/elementwise.hpp>
#include <spool/ops/internal/write.hpp>

namespace spool {
namespace {

// A write that needs no history: target = value, or formula(target, value).
struct Update final : Rearrangement {
  Update(std::string_view name, const kernels::Formula* formula, DType dtype)
      : Rearrangement(name), formula(formula), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    const Array& target = in[0].array();
    if (formula == nullptr) {
      kernels::copy(target, in[1].array());
    } else {
      kernels::map(*formula, target, {target, in[1].array()}, dtype);
    }
    target.mark_written();
    return {in[0]};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  const kernels::Formula* formula;
  DType dtype;
};

const Tensor& base_of(const Tensor& x) { return x.impl().base.defined() ? x.impl().base : x; }

// A write bumps the version of its whole storage, also of the parts that it does not touch.
Tensor apart_from(const Tensor& target, const Tensor& value) {
  const bool affected = value.array().may_overlap(target.array()) ||
                        (is_grad_enabled() && value.array().shares_storage(target.array()));
  return affected ? clone(value) : value;
}

void update(std::string_view op, const Tensor& target, const Tensor& value,
            const kernels::Formula* formula, DType dtype) {
  const NoGrad unrecorded;
  apply<Update>({target, apart_from(target, value)}, op, formula, dtype);
}

void write_recorded(const Tensor& target, const Tensor& source) {
  const Tensor value = apart_from(target, cast(source, target.dtype()));
  record_write(target,
               value.shape() == target.shape() ? value : broadcast_to(value, target.shape()));
}

}  // namespace

const Compound kAddTo{"operator+=", kernels::add, add};
const Compound kSubtractFrom{"operator-=", kernels::sub, sub};
const Compound kMultiplyBy{"operator*=", kernels::mul, mul};
const Compound kDivideBy{"operator/=", kernels::div, div};
const Compound kReduceModulo{"operator%=", kernels::remainder, remainder};

DType Compound::checked_dtype(const Tensor& target, const Operand& value) const {
  DType dtype = result_type(target, value);
  check(dtype != DType::String && (dtype != DType::Bool || this != &kSubtractFrom),
        "{}: is not defined for {}", name, dtype);
  if (this == &kDivideBy) dtype = at_least_floating(dtype);
  if (this == &kReduceModulo) check_supported(name, formula, division_type(name, target, value));
  check(
      kernels::compute_type(dtype) == kernels::compute_type(target.dtype())
          ? target.dtype() != DType::Bool || dtype == DType::Bool
          : is_differentiable(target.dtype()) && is_floating(dtype) == is_floating(target.dtype()),
      "{}: the {} result does not fit the {} target", name, dtype, target.dtype());
  check_fits(name, value.shape(), target.shape());
  return dtype;
}

void Compound::in_place(const Tensor& target, const Operand& value) const {
  const DType dtype = checked_dtype(target, value);
  if (!check_write(name, target, value)) return update(name, target, value, &formula, dtype);
  // The op may save its operands, so it gets copies of those that are about to change.
  const Operand operand = value.is_number() ? value : Operand(apart_from(target, value));
  write_recorded(target, op(clone(target), operand));
}

void check_fits(std::string_view op, const Shape& value, const Shape& target) {
  check(broadcasts_to(value, target), "{}: cannot write shape {} into {}", op, value, target);
}

Tensor fitted_to(std::string_view op, const Tensor& value, const Shape& target) {
  Shape shape = value.shape();
  while (shape.size() > target.size() && shape[0] == 1) shape = shape.erased(0);
  check_fits(op, broadcasts_to(shape, target) ? shape : value.shape(), target);
  return shape == value.shape() ? value : reshape(value, shape);
}

Tensor regrouped_for(const Tensor& source, const Shape& target) {
  const bool regroup = !broadcasts_to(source.shape(), target) && source.numel() == target.product();
  return regroup ? reshape(source, target) : source;
}

bool check_write(std::string_view op, const Tensor& target, const Tensor& value) {
  check(!target.array().is_broadcast(),
        "{}: the target is a broadcast view, whose elements repeat; clone() it first", op);
  check_convertible(op, value.dtype(), target.dtype());
  if (!is_grad_enabled() || !is_differentiable(target.dtype())) return false;
  const Tensor& base = base_of(target);
  check(!base.requires_grad() || !base.is_leaf(),
        "{}: cannot write to a leaf that requires a gradient, or a view of one, outside NoGrad",
        op);
  const bool recorded = base.requires_grad() || value.requires_grad();
  check(!recorded || base.array().is_dense(),
        "{}: cannot record a write to a detached, strided tensor; clone() it first", op);
  check(!recorded || base.array().shares_storage(target.array()),
        "{}: the target is a view of elements that Module::to has replaced; take the view again",
        op);
  check(!base.requires_grad() || target.is_same(base) || target.impl().is_plain_view,
        "{}: cannot record a write through a view that was taken under NoGrad or by a custom op; "
        "take the view again, or clone() it",
        op);
  return recorded;
}

void write(std::string_view op, const Tensor& target, const Tensor& source) {
  const Tensor value = fitted_to(op, source, target.shape());
  if (check_write(op, target, value)) return write_recorded(target, value);
  update(op, target, value, nullptr, target.dtype());
}

void copy(const Tensor& target, const Operand& source) {
  write("copy", target, regrouped_for(source, target.shape()));
}

void fill(const Tensor& target, const Operand& value) {
  check_fill_value("fill", value, target.dtype());
  write("fill", target, value);
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator,readability-make-member-function-const)
void Tensor::operator=(const Operand& value) && { write("operator=", *this, value); }

const Tensor& operator+=(const Tensor& target, const Operand& value) {
  kAddTo.in_place(target, value);
  return target;
}

const Tensor& operator-=(const Tensor& target, const Operand& value) {
  kSubtractFrom.in_place(target, value);
  return target;
}

const Tensor& operator*=(const Tensor& target, const Operand& value) {
  kMultiplyBy.in_place(target, value);
  return target;
}

const Tensor& operator/=(const Tensor& target, const Operand& value) {
  kDivideBy.in_place(target, value);
  return target;
}

const Tensor& operator%=(const Tensor& target, const Operand& value) {
  kReduceModulo.in_place(target, value);
  return target;
}

}  // namespace spool
