#pragma once

#include <spool/nn/module.hpp>

namespace spool::nn {

/// dropout() as a layer: it zeroes each element with probability `p`, in training mode only.
class Dropout : public Layer {
 public:
  explicit Dropout(double p = 0.5);
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return true; }

 private:
  double p_;
};

}  // namespace spool::nn
