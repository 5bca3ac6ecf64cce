#pragma once

// Elementwise ops on two tensors or numbers. Shapes broadcast as in NumPy, and dtypes are promoted
// as in PyTorch.

#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// a + b.
Tensor add(const Operand& a, const Operand& b);
/// a - b.
Tensor sub(const Operand& a, const Operand& b);
/// a * b.
Tensor mul(const Operand& a, const Operand& b);
/// a / b. Integers give float32.
Tensor div(const Operand& a, const Operand& b);
/// The sum of one or more tensors.
Tensor add_n(const std::vector<Tensor>& tensors);
/// c1 * a + c2 * b.
Tensor scaled_add(const Operand& c1, const Tensor& a, const Operand& c2, const Tensor& b);
/// start + weight * (end - start), which is exactly `end` at a weight of one.
Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight);

/// a / b rounded down. Dividing an integer by zero is an error, here and in the next two.
Tensor floor_divide(const Operand& a, const Operand& b);
/// What floor_divide() leaves over. It has the sign of b.
Tensor remainder(const Operand& a, const Operand& b);
/// What is left when the quotient is rounded towards zero. It has the sign of a.
Tensor fmod(const Operand& a, const Operand& b);

/// `base` to the power of `exponent`.
Tensor pow(const Operand& base, const Operand& exponent);
/// (a - b)^2.
Tensor squared_difference(const Operand& a, const Operand& b);
/// The smaller, or NaN if either is. At a tie each gets half the gradient.
Tensor minimum(const Operand& a, const Operand& b);
/// The larger, or NaN if either is. At a tie each gets half the gradient.
Tensor maximum(const Operand& a, const Operand& b);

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

/// Whether both are nonzero, as bool.
Tensor logical_and(const Operand& a, const Operand& b);
/// Whether either is nonzero, as bool.
Tensor logical_or(const Operand& a, const Operand& b);
/// Whether exactly one is nonzero, as bool.
Tensor logical_xor(const Operand& a, const Operand& b);
/// Whether x is zero, as bool.
Tensor logical_not(const Tensor& x);

/// The logical ops for masks, as in `(x > 0) & ~mask`. They take only bool.
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator~(const Tensor& x);

/// `a` where the bool `condition` holds, else `b`. All three broadcast.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// The operators stand for the functions above. The first four take their operands by value, to
/// move them on to the op: each copy would cost a tiny op 5% of its time.
Tensor operator+(Operand a, Operand b);
Tensor operator-(Operand a, Operand b);
Tensor operator*(Operand a, Operand b);
Tensor operator/(Operand a, Operand b);
inline Tensor operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
inline Tensor operator==(const Operand& a, const Operand& b) { return eq(a, b); }
inline Tensor operator!=(const Operand& a, const Operand& b) { return ne(a, b); }
inline Tensor operator<(const Operand& a, const Operand& b) { return lt(a, b); }
inline Tensor operator<=(const Operand& a, const Operand& b) { return le(a, b); }
inline Tensor operator>(const Operand& a, const Operand& b) { return gt(a, b); }
inline Tensor operator>=(const Operand& a, const Operand& b) { return ge(a, b); }

}  // namespace spool
