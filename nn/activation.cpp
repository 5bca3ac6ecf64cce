#include <spool/nn/activation.hpp>
#include <spool/ops/activation.hpp>
#include <spool/ops/special.hpp>

namespace spool::nn {

Tensor ReLU::forward(const Tensor& x) { return relu(x); }

Layer::Role ReLU::role() const { return if_exactly<ReLU>(Role::ReLU); }

Tensor Tanh::forward(const Tensor& x) { return tanh(x); }

Tensor Sigmoid::forward(const Tensor& x) { return sigmoid(x); }

}  // namespace spool::nn
