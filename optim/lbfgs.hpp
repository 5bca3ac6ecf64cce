#pragma once

#include <spool/optim/optimizer.hpp>

namespace spool::optim {

/// How far LBFGS goes along each direction.
enum class LineSearch : std::uint8_t {
  None,         ///< By `lr`.
  StrongWolfe,  ///< Until the loss has fallen and flattened enough. It costs more evaluations.
};

/// Options of LBFGS.
struct LBFGSOptions {
  double lr = 1;                   ///< The learning rate.
  int64_t max_iter = 20;           ///< Iterations in one step().
  int64_t max_eval = 0;            ///< Evaluations in one step(). Zero means 1.25 max_iter.
  double tolerance_grad = 1e-7;    ///< Stop when no element of the gradient is larger.
  double tolerance_change = 1e-9;  ///< Stop when the loss or the parameters change by less.
  int64_t history_size = 100;      ///< Each entry takes 16 bytes per element of the parameters.
  LineSearch line_search_fn = LineSearch::None;  ///< With a search, `lr` is the first length tried.

  /// For WithOptions.
  static constexpr std::string_view kName = "LBFGS";
  void list(Settings& settings);
  static void check_group(int64_t group, const std::vector<Tensor>& params);
};

/// Limited-memory BFGS (Liu and Nocedal, 1989), for smooth losses on a whole data set. It takes one
/// group of parameters, and steps only with a closure, which it runs several times.
class LBFGS final : public WithOptions<LBFGSOptions> {
 public:
  using WithOptions::WithOptions;

  /// Iterates on the loss that `closure` returns after calling backward() on it. The gradients are
  /// dropped before each run. Returns the first loss.
  Tensor step(const std::function<Tensor()>& closure) override;

  StateDict state_dict() const override;
  void load_state_dict(const StateDict& state) override;

 private:
  /// A past step, and the change of the gradient over it. All vectors here are float64.
  struct Secant {
    Tensor step;
    Tensor change;
    double curvature = 0;  ///< Their dot product.
  };
  struct Memory {
    std::vector<Secant> secants;
    Tensor last_step;  ///< Undefined before the first iteration.
    Tensor last_grad;
  };

  void update(std::span<const Due> due) override;
  void remember(const Tensor& grad);
  Tensor direction_from(const Tensor& grad) const;
  static StateDict named(const Memory& memory);

  Memory memory_;
};

}  // namespace spool::optim
