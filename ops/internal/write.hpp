#pragma once

// What plain and indexed assignment share.

#include <spool/ops/internal/support.hpp>

namespace spool {

/// The tensors among the subscripts pick `rows` from `view`, once `count` of its axes from `first`
/// on are merged into one. An undefined view marks a part of a copy, which cannot be assigned to.
struct Indexed::Origin {
  Tensor merged() const { return count == 1 ? view : flatten(view, first, first + count - 1); }

  Tensor view;
  int64_t first = 0;
  int64_t count = 0;
  Tensor rows;
};

/// One of `+=` and its relatives.
struct Compound {
  /// The dtype that the op computes in. Throws if its result does not fit `target`.
  DType checked_dtype(const Tensor& target, const Operand& value) const;
  /// target = op(target, value).
  void in_place(const Tensor& target, const Operand& value) const;

  const char* name;
  const kernels::Formula& formula;
  Tensor (*op)(const Operand&, const Operand&);
};

extern const Compound kAddTo;
extern const Compound kSubtractFrom;
extern const Compound kMultiplyBy;
extern const Compound kDivideBy;
extern const Compound kReduceModulo;

/// Throws, naming `op`, unless shape `value` broadcasts to `target`.
void check_fits(std::string_view op, const Shape& value, const Shape& target);

/// `value` without any leading axes of size one that `target` has no room for. Throws, naming
/// `op`, unless that broadcasts to `target`.
Tensor fitted_to(std::string_view op, const Tensor& value, const Shape& target);

/// `source` reshaped to `target`, if it does not broadcast to that but has as many elements.
Tensor regrouped_for(const Tensor& source, const Shape& target);

/// Throws, naming `op`, unless `value` may be written to `target`. Says whether to record that.
bool check_write(std::string_view op, const Tensor& target, const Tensor& value);

/// Writes `source`, broadcast and converted, into `target`. Errors name `op`.
void write(std::string_view op, const Tensor& target, const Tensor& source);

}  // namespace spool
