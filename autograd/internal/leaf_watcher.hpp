#pragma once

#include <spool/autograd/function.hpp>

namespace spool {

/// Takes over leaves' gradients while backward is still running, as soon as each is complete.
class LeafWatcher {
 public:
  virtual ~LeafWatcher() = default;

  /// Called for each leaf of the graph before any op runs. Returns whether to hand that one over.
  virtual bool claims(const Function& leaf) = 0;
  /// Gets a claimed leaf's whole gradient, after its hooks. It is undefined if none came.
  virtual void take(const Function& leaf, const Tensor& grad) = 0;
  /// Called after each op.
  virtual void op_done() = 0;
  /// Called after all ops. Only then do the leaves that were not claimed get their gradients.
  virtual void finish() = 0;
};

/// `output.backward(seed)`, except that it leaves the claimed leaves to `watcher`.
void run_watched_backward(const Tensor& output, const Tensor& seed, LeafWatcher& watcher);

}  // namespace spool
