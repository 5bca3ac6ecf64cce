#include <spool/nn/dropout.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool::nn {
namespace {

// One draw for each position of the first `axes` axes.
Tensor drop_blocks(std::string_view layer, const Tensor& x, int64_t axes, double p, bool training) {
  check_floating(layer, x);
  if (!training || p == 0) return x;
  const Shape blocks = x.shape().slice(0, axes).joined(Dims::filled(x.dim() - axes, 1));
  return x * dropout(ones(blocks, x.dtype()), p);
}

}  // namespace

Dropout::Dropout(double p) : p_(detail::fraction("Dropout", "p", p)) {}

Tensor Dropout::forward(const Tensor& x) { return dropout(x, p_, is_training()); }

std::unique_ptr<Module> Dropout::rebuild() const { return std::make_unique<Dropout>(p_); }

Dropout2d::Dropout2d(double p) : p_(detail::fraction("Dropout2d", "p", p)) {}

Tensor Dropout2d::forward(const Tensor& x) {
  check(x.dim() == 3 || x.dim() == 4, "Dropout2d: the input is {}, but must have 3 or 4 axes",
        x.shape());
  return drop_blocks("Dropout2d", x, 2, p_, is_training());
}

std::unique_ptr<Module> Dropout2d::rebuild() const { return std::make_unique<Dropout2d>(p_); }

StochasticDepth::StochasticDepth(double p, Mode mode)
    : p_(detail::fraction("StochasticDepth", "p", p)), mode_(mode) {}

Tensor StochasticDepth::forward(const Tensor& x) {
  const int64_t axes = mode_ == Mode::Row && x.dim() > 0 ? 1 : 0;
  return drop_blocks("StochasticDepth", x, axes, p_, is_training());
}

std::unique_ptr<Module> StochasticDepth::rebuild() const {
  return std::make_unique<StochasticDepth>(p_, mode_);
}

}  // namespace spool::nn
