#include <cmath>
#include <spool/core/internal/float_mode.hpp>
#include <spool/ops/internal/support.hpp>
#include <spool/optim/muon.hpp>

namespace spool::optim {
namespace {

// `matrix` with its singular values brought close to one.
Tensor orthogonalized(const Tensor& matrix, const MuonOptions& options) {
  if (matrix.size(0) > matrix.size(1)) {  // The other way round, the Gram matrix is smaller.
    return transpose(orthogonalized(transpose(matrix), options));
  }
  const auto [a, b, c] = options.ns_coefficients;
  Tensor x = matrix / std::max(std::sqrt(sum(matrix * matrix).item<double>()), options.eps);
  for (int64_t i = 0; i < options.ns_steps; ++i) {
    const Tensor gram = matmul(x, transpose(x));
    x = a * x + matmul(b * gram + c * matmul(gram, gram), x);
  }
  return x;
}

double rate_factor(AdjustLR adjustment, const Tensor& matrix) {
  const auto rows = static_cast<double>(matrix.size(0));
  const auto columns = static_cast<double>(matrix.size(1));
  if (adjustment == AdjustLR::MatchRmsAdamW) return 0.2 * std::sqrt(std::max(rows, columns));
  return std::sqrt(std::max(rows / columns, adjustment == AdjustLR::Original ? 1.0 : 0.0));
}

}  // namespace

void MuonOptions::list(Settings& settings) {
  settings.add("lr", lr, kNotNegative);
  settings.add("weight_decay", weight_decay, kNotNegative);
  settings.add("momentum", momentum, kBelowOne);
  settings.add("nesterov", nesterov);
  settings.add("ns_a", ns_coefficients[0]);
  settings.add("ns_b", ns_coefficients[1]);
  settings.add("ns_c", ns_coefficients[2]);
  settings.add("eps", eps, kPositive);
  settings.add("ns_steps", ns_steps, {0, 99, "between 0 and 99"});
  settings.add("adjust_lr_fn", adjust_lr_fn, {0, 2, "one of AdjustLR"});
}

void MuonOptions::check_group(int64_t /*group*/, const std::vector<Tensor>& params) {
  for (std::size_t i = 0; i < params.size(); ++i) {
    check(params[i].dim() >= 2,
          "Muon: parameter {} is {}, not a matrix; give biases and norms to another optimizer", i,
          params[i].shape());
  }
}

Optimizer::StateNames Muon::state_names(int64_t /*group*/) const { return {"momentum_buffer"}; }

void Muon::update(std::span<const Due> due) {
  const FlushDenormals flush;
  for (const auto& [slot, grad] : due) {
    if (grad.numel() == 0) continue;
    const MuonOptions& o = options(slot.group);
    const Tensor& mean = slot.state[0];
    mean += (1 - o.momentum) * (grad - mean);
    const Tensor matrix = flatten(o.nesterov ? grad + o.momentum * (mean - grad) : mean, 1);
    const Tensor step = o.lr * rate_factor(o.adjust_lr_fn, matrix) * orthogonalized(matrix, o);
    slot.parameter *= 1 - o.lr * o.weight_decay;
    slot.parameter -= reshape(step, grad.shape());
  }
}

}  // namespace spool::optim
