#pragma once

// Complex numbers. add, sub, mul, div and abs take them too. As in PyTorch, the gradient of a real
// loss with respect to z is d/d(real z) + i d/d(imag z), so descent steps along its negative.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// The complex64 tensor real + i imag. The parts broadcast.
Tensor complex(const Operand& real, const Operand& imag);
/// A float32 copy of the real part; `x` itself if it is not complex.
Tensor real(const Tensor& x);
/// A float32 copy of the imaginary part of a complex tensor.
Tensor imag(const Tensor& x);
/// The complex conjugate; `x` itself if it is not complex.
Tensor conj(const Tensor& x);

}  // namespace spool
