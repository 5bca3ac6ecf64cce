#include <cmath>
#include <spool/nn/init.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool::nn::init {
namespace {

Tensor overwrite(std::string_view name, const Tensor& tensor, const Operand& values) {
  check_floating(name, tensor);
  const NoGrad unrecorded;
  copy(tensor, values);
  return tensor;
}

RandomOptions drawn_for(const Tensor& tensor) {
  return {.dtype = tensor.dtype() == DType::Float64 ? DType::Float64 : DType::Float32};
}

}  // namespace

Tensor constant(const Tensor& tensor, double value) {
  return overwrite("init::constant", tensor, value);
}

Tensor uniform(const Tensor& tensor, double a, double b) {
  check(a <= b && std::isfinite(b - a), "init::uniform: [{}, {}] is not a finite range", a, b);
  return overwrite("init::uniform", tensor, rand(tensor.shape(), drawn_for(tensor)) * (b - a) + a);
}

Tensor normal(const Tensor& tensor, double mean, double std) {
  check(std >= 0, "init::normal: std is {}, but must be at least 0", std);
  return overwrite("init::normal", tensor, randn(tensor.shape(), drawn_for(tensor)) * std + mean);
}

}  // namespace spool::nn::init
