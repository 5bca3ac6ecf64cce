#pragma once

// Elementwise ops on two tensors or numbers. Shapes broadcast as in NumPy, and dtypes are promoted
// as in PyTorch.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// a + b.
Tensor add(const Operand& a, const Operand& b);
/// a - b.
Tensor sub(const Operand& a, const Operand& b);
/// a * b.
Tensor mul(const Operand& a, const Operand& b);
/// a / b. Integers give float32.
Tensor div(const Operand& a, const Operand& b);

/// a == b, as bool.
Tensor eq(const Operand& a, const Operand& b);
/// a != b, as bool.
Tensor ne(const Operand& a, const Operand& b);
/// a < b, as bool.
Tensor lt(const Operand& a, const Operand& b);
/// a <= b, as bool.
Tensor le(const Operand& a, const Operand& b);
/// a > b, as bool.
Tensor gt(const Operand& a, const Operand& b);
/// a >= b, as bool.
Tensor ge(const Operand& a, const Operand& b);

/// `a` where the bool `condition` holds, else `b`. All three broadcast.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return div(a, b); }
inline Tensor operator==(const Operand& a, const Operand& b) { return eq(a, b); }
inline Tensor operator!=(const Operand& a, const Operand& b) { return ne(a, b); }
inline Tensor operator<(const Operand& a, const Operand& b) { return lt(a, b); }
inline Tensor operator<=(const Operand& a, const Operand& b) { return le(a, b); }
inline Tensor operator>(const Operand& a, const Operand& b) { return gt(a, b); }
inline Tensor operator>=(const Operand& a, const Operand& b) { return ge(a, b); }

}  // namespace spool
