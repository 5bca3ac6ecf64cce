#include <spool/nn/internal/default_init.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/nn/linear.hpp>
#include <spool/ops/product.hpp>

namespace spool::nn {

using detail::at_least;
using detail::default_init;

Linear::Linear(int64_t in_features, int64_t out_features, const LinearOptions& options)
    : weight(parameter("weight", default_init({at_least(0, "Linear", "out_features", out_features),
                                               at_least(0, "Linear", "in_features", in_features)},
                                              in_features))),
      bias(parameter("bias", options.bias ? default_init({out_features}, in_features) : Tensor())) {
}

Tensor Linear::forward(const Tensor& x) { return linear(x, weight, bias); }

Layer::Role Linear::role() const { return if_exactly<Linear>(Role::AbsorbsReLU); }

Tensor Linear::forward_with_relu(const Tensor& x) {
  return linear(x, weight, bias, Activation::ReLU);
}

std::unique_ptr<Module> Linear::rebuild() const {
  return std::make_unique<Linear>(weight.size(1), weight.size(0), LinearOptions{bias.defined()});
}

}  // namespace spool::nn
