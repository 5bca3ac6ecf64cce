#include <spool/nn/dropout.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/random.hpp>

namespace spool::nn {

Dropout::Dropout(double p) : p_(detail::fraction("Dropout", "p", p)) {}

Tensor Dropout::forward(const Tensor& x) { return dropout(x, p_, is_training()); }

std::unique_ptr<Module> Dropout::rebuild() const { return std::make_unique<Dropout>(p_); }

}  // namespace spool::nn
