#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/ops/activation.hpp>

namespace spool {

/// The matrix product [..., m, k] by [..., k, n], with leading axes broadcast. A vector counts as
/// a row on the left and a column on the right. Transposed views cost nothing extra.
Tensor matmul(const Tensor& a, const Tensor& b);

/// activation(x weight^T + bias) as one op: [..., in], [out, in] and optionally [out] give
/// [..., out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              Activation activation = Activation::None);

}  // namespace spool
