#pragma once

#include <spool/optim/optimizer.hpp>

namespace spool::optim {

/// How Muon scales its rate for a matrix of r rows and c columns.
enum class AdjustLR : std::uint8_t {
  Original,           ///< By sqrt(max(1, r / c)).
  MatchRmsAdamW,      ///< By 0.2 sqrt(max(r, c)), so that a rate tuned for AdamW carries over.
  SpectralUnclamped,  ///< By sqrt(r / c).
};

/// Options of Muon.
struct MuonOptions {
  double lr = 1e-3;           ///< The learning rate.
  double weight_decay = 0.1;  ///< Each step first shrinks the parameter by lr times this.
  double momentum = 0.95;     ///< The decay of the gradients' running mean.
  bool nesterov = true;       ///< Mix the gradient into that mean once more for the step.
  /// The Newton-Schulz iteration maps each singular value s to a s + b s^3 + c s^5.
  std::array<double, 3> ns_coefficients = {3.4445, -4.775, 2.0315};
  double eps = 1e-7;     ///< The least norm that the step is divided by before iterating.
  int64_t ns_steps = 5;  ///< How often that map is applied.
  AdjustLR adjust_lr_fn = AdjustLR::Original;  ///< How the rate depends on a weight's shape.

  /// For WithOptions.
  static constexpr std::string_view kName = "Muon";
  void list(Settings& settings);
  static void check_group(int64_t group, const std::vector<Tensor>& params);
};

/// Muon (Jordan et al., 2024): momentum, made nearly orthogonal before each step. It is for the
/// weights of hidden layers; one of more than two axes counts as the matrix [out, rest]. Give
/// biases, norms and embeddings to AdamW.
class Muon final : public WithOptions<MuonOptions> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  void update(std::span<const Due> due) override;
};

}  // namespace spool::optim
