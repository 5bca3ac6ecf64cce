#pragma once

#include <spool/autograd/function.hpp>
#include <vector>

namespace spool {

/// Runs `op`'s forward or backward in sight of this thread's observers.
Tensors run_observed(Function& op, bool is_backward, const Tensors& inputs);

/// The private side of nodes: recording them, and running them backward. The tape is not a
/// container. Tensors own their nodes, and a position in recording order is all that joins them.
class Tape {
 public:
  /// Runs `op`, and records it if an input requires a gradient.
  static Tensors run_forward(const std::shared_ptr<Function>& op, const Tensors& inputs);

  /// Gives `node` the next position and `outputs` as its own.
  static void append(const std::shared_ptr<Function>& node, const Tensors& outputs);

  /// Runs `node`'s backward and checks what it returns. Undefined `grads` become zeros.
  static Tensors run_backward(Function& node, Tensors& grads);

  /// Frees what `node` saved. If it saved anything, it cannot run again.
  static void release(Function& node);

  static int64_t position(const Function& node) { return node.position_; }
  static std::size_t output_count(const Function& node) { return node.outputs_.size(); }
  static auto& inputs(Function& node) { return node.inputs_; }

 private:
  static void forbid_second_derivative(Function& node, const Tensors& grads, Tensor& result);
};

/// What one backward pass is to do.
struct BackwardPass {
  std::vector<Tensor> outputs;
  /// The gradient of each output; undefined means one, for an output with one element.
  std::vector<Tensor> seeds;
  /// If there are any, their gradients are returned and no leaf is changed.
  std::vector<Tensor> inputs;
  bool retain_graph = false;
  bool create_graph = false;
};

/// Runs the tape backward. Errors name `caller`.
std::vector<Tensor> run_backward_pass(std::string_view caller, const BackwardPass& pass);

}  // namespace spool
