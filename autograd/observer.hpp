#pragma once

#include <spool/autograd/function.hpp>

namespace spool {

/// One run of a node's forward or backward.
struct OpCall {
  const Function& op;     ///< Gives the name and the settings.
  bool is_backward;       ///< Which of the two directions is running.
  const Tensors& inputs;  ///< In backward, the gradients of the outputs.
};

/// Sees every op that runs on this thread during its lifetime, except those that another op runs
/// inside itself. Observers nest, and end in the reverse order of their creation.
class Observer {
 public:
  /// Starts watching at once.
  Observer();
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer();

  /// Whether any observer would see an op that ran now. If so, layers are not fused into chains.
  static bool is_watching();

  /// Called before the op runs.
  virtual void before(const OpCall& /*call*/) {}
  /// Called with the op's results, unless it threw.
  virtual void after(const OpCall& /*call*/, const Tensors& /*results*/) {}

 private:
  friend Tensors run_observed(Function& op, bool is_backward, const Tensors& inputs);
  Observer* outer_;
};

}  // namespace spool
