#include <spool/nn/shape.hpp>
#include <spool/ops/view.hpp>

namespace spool::nn {

Tensor Flatten::forward(const Tensor& x) { return flatten(x, start_dim_, end_dim_); }

std::unique_ptr<Module> Flatten::rebuild() const {
  return std::make_unique<Flatten>(start_dim_, end_dim_);
}

}  // namespace spool::nn
