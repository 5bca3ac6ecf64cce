#include <spool/nn/internal/tree.hpp>
#include <spool/nn/residual.hpp>

namespace spool::nn {

Residual::Residual(Sequential body, Sequential skip, Activation activation)
    : body(child("body", std::move(body))),
      skip(child("skip", std::move(skip))),
      activation_(activation) {}

Tensor Residual::forward(const Tensor& x) {
  return body.forward_and_add(x, skip(x), activation_ == Activation::ReLU);
}

std::unique_ptr<Module> Residual::rebuild() const {
  const auto rebuilt = [](const Sequential& part) {
    return std::move(detail::Tree::rebuild(part, nullptr)->as<Sequential>());
  };
  return std::make_unique<Residual>(rebuilt(body), rebuilt(skip), activation_);
}

}  // namespace spool::nn
