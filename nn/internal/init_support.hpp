#pragma once

#include <cmath>
#include <spool/ops/internal/support.hpp>

namespace spool::nn::init {

inline Tensor overwrite(std::string_view name, const Tensor& tensor, const Operand& values) {
  check_floating(name, tensor);
  const NoGrad unrecorded;
  copy(tensor, values);
  return tensor;
}

inline RandomOptions drawn_for(const Tensor& tensor) {
  return {.dtype = tensor.dtype() == DType::Float64 ? DType::Float64 : DType::Float32};
}

inline void check_weight(std::string_view name, const Tensor& weight, double gain) {
  check(weight.dim() >= 2, "{}: the weight is {}, but must have at least two axes", name,
        weight.shape());
  check_floating(name, weight);
  check(gain >= 0 && std::isfinite(gain), "{}: gain is {}, but must be finite and at least 0", name,
        gain);
}

}  // namespace spool::nn::init
