#pragma once

#include <spool/nn/module.hpp>

namespace spool::nn {

/// relu() as a layer.
class ReLU : public Layer {
 public:
  Tensor forward(const Tensor& x) override;

 protected:
  Role role() const override;
};

/// tanh() as a layer.
class Tanh : public Layer {
 public:
  Tensor forward(const Tensor& x) override;
};

/// sigmoid() as a layer.
class Sigmoid : public Layer {
 public:
  Tensor forward(const Tensor& x) override;
};

}  // namespace spool::nn
