// Writing through subscripts, as in `x[mask] = 0`.

#include <spool/ops/internal/indexing.hpp>
#include <spool/ops/internal/write.hpp>

namespace spool {
namespace {

// (target, rows, values) -> target, written to outside the tape.
struct Put final : Rearrangement {
  explicit Put(int64_t dim) : Rearrangement("index_put"), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    scatter_into(in[0].array(), dim, in[1].array(), in[2].array(), Collision::Replace);
    in[0].array().mark_written();
    return {in[0]};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
  Attributes attributes() const override { return {{"dim", dim}}; }

  int64_t dim;
};

// Writes `source` to the elements that were copied from `origin` in `shape`.
void put(std::string_view op, const Indexed::Origin& origin, const Shape& shape,
         const Tensor& source) {
  const Tensor& view = origin.view;
  check(view.defined(),
        "{}: x[a][b] is part of a copy when a holds a tensor; assign to x[a, b] instead", op);
  const bool recorded = check_write(op, view, source);
  const GradMode mode(recorded);
  const Tensor target = origin.merged();
  const Tensor values =
      reshape(broadcast_to(cast(fitted_to(op, source, shape), view.dtype()), shape),
              target.shape().replaced(origin.first, origin.rows.numel()));
  const auto apart = [&](const Tensor& x) {
    return x.array().may_overlap(view.array()) ? clone(x) : x;
  };
  if (!recorded && target.array().shares_storage(view.array())) {
    apply<Put>({target, apart(origin.rows), apart(values)}, origin.first);
  } else {
    const Tensor updated =
        scatter_along("index_put", target, origin.first, origin.rows, values, Collision::Replace);
    write(op, view, reshape(updated, view.shape()));
  }
}

void assign(std::string_view op, const Tensor& elements, const Indexed::Origin* origin,
            const Tensor& value) {
  if (origin == nullptr) return write(op, elements, value);
  put(op, *origin, elements.shape(), value);
}

void update(const Compound& how, const Tensor& elements, const Indexed::Origin* origin,
            const Operand& value) {
  if (origin == nullptr) return how.in_place(elements, value);
  how.checked_dtype(elements, value);
  // The op may save `value`, which must then outlast the write.
  const bool affected =
      origin->view.defined() && value.array().shares_storage(origin->view.array());
  put(how.name, *origin, elements.shape(),
      how.op(elements, affected ? Operand(clone(value)) : value));
}

}  // namespace

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Indexed::operator=(const Operand& value) && {
  assign("operator=", *this, origin_.get(), value);
}

void Indexed::operator+=(const Operand& value) && { update(kAddTo, *this, origin_.get(), value); }

void Indexed::operator-=(const Operand& value) && {
  update(kSubtractFrom, *this, origin_.get(), value);
}

void Indexed::operator*=(const Operand& value) && {
  update(kMultiplyBy, *this, origin_.get(), value);
}

void Indexed::operator/=(const Operand& value) && {
  update(kDivideBy, *this, origin_.get(), value);
}

void Indexed::operator%=(const Operand& value) && {
  update(kReduceModulo, *this, origin_.get(), value);
}

void copy(Indexed&& target, const Operand& source) {
  assign("copy", target, target.origin_.get(), regrouped_for(source, target.shape()));
}

void fill(Indexed&& target, const Operand& value) {
  check_one_number("fill", value);
  assign("fill", target, target.origin_.get(), value);
}

}  // namespace spool
