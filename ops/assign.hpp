#pragma once

// Ops that change a tensor's elements. While recording, a write becomes part of the tensor's
// history, also when made through a view. A leaf that requires a gradient can be written to only
// under NoGrad. Backward throws if it needs elements that have been overwritten.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// Writes `source` into `target`, converted to its dtype. `source` is broadcast, or else reshaped
/// if it has as many elements. The two may overlap.
void copy(const Tensor& target, const Operand& source);

/// Sets every element of `target` to `value`.
void fill(const Tensor& target, const Operand& value);

/// `target = target + value` and so on, in place. `value` must broadcast to `target`.
const Tensor& operator+=(const Tensor& target, const Operand& value);
const Tensor& operator-=(const Tensor& target, const Operand& value);
const Tensor& operator*=(const Tensor& target, const Operand& value);
const Tensor& operator/=(const Tensor& target, const Operand& value);
const Tensor& operator%=(const Tensor& target, const Operand& value);

}  // namespace spool
