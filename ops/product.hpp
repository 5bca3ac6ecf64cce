#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/ops/activation.hpp>
#include <string_view>
#include <vector>

namespace spool {

/// The matrix product [..., m, k] by [..., k, n], with leading axes broadcast. A vector counts as
/// a row on the left and a column on the right. Transposed views cost nothing extra. Integers wrap
/// around.
Tensor matmul(const Tensor& a, const Tensor& b);

/// activation(x weight^T + bias) as one op: [..., in], [out, in] and optionally [out] give
/// [..., out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              Activation activation = Activation::None);

/// The sum of a[i] * b[i], for two vectors of one length and dtype.
Tensor dot(const Tensor& a, const Tensor& b);

/// The matrix whose element (i, j) is a[i] * b[j], for two vectors.
Tensor outer(const Tensor& a, const Tensor& b);

/// A sum of products in Einstein's notation, as in `einsum("bij,bjk->bik", {a, b})`. Letters absent
/// from the output are summed over, a letter repeated in one operand takes its diagonal, and "..."
/// stands for any other axes. Without "->", the output has the letters that appear once.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

}  // namespace spool
