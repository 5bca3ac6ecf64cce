#pragma once

// Layers that leave the values as they are.

#include <spool/nn/module.hpp>

namespace spool::nn {

/// Returns its input.
class Identity : public Layer {
 public:
  Tensor forward(const Tensor& x) override { return x; }
};

/// flatten() as a layer. By default it keeps the batch axis.
class Flatten : public Layer {
 public:
  explicit Flatten(int64_t start_dim = 1, int64_t end_dim = -1)
      : start_dim_(start_dim), end_dim_(end_dim) {}
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  int64_t start_dim_;
  int64_t end_dim_;
};

}  // namespace spool::nn
