#pragma once

#include <span>
#include <spool/autograd/function.hpp>
#include <spool/core/internal/spin_lock.hpp>
#include <vector>

namespace spool {

/// Runs `op`'s forward or backward in sight of this thread's observers.
Tensors run_observed(Function& op, bool is_backward, const Tensors& inputs);

/// Where in `list` a handle to `tensor` is, or -1.
int index_of(const Tensor& tensor, const Tensors& list);

/// The private side of nodes: recording them, and running them backward. The tape is not a
/// container. Tensors own their nodes, and a position in recording order is all that joins them.
class Tape {
 public:
  /// Runs `op`, and records it if an input requires a gradient.
  static Tensors run_forward(std::shared_ptr<Function> op, const Tensors& inputs);

  /// Gives `node` the next position and `outputs` as its own.
  static void append(std::shared_ptr<Function> node, std::span<const Tensor> outputs);

  /// Runs the backward of the node `self` and checks what it returns. Undefined `grads` become
  /// zeros.
  static Tensors run_backward(const std::shared_ptr<Function>& self, Tensors& grads);

  /// Puts a gradient that has no history on the graph, so that run_backward can tell a backward
  /// that left the tape from one that only had constants to work with.
  static Tensor as_constant(const Tensor& grad);

  /// `value`, which `node` computed off the tape from its inputs and `grads`, with a history that
  /// throws when it is differentiated, in place of a silent zero.
  static Tensor without_second_derivative(Function& node, const Tensor& value,
                                          const Tensors& grads);

  /// Frees what `node` saved. If it saved anything, it cannot run again.
  static void release(Function& node);

  static int64_t position(const Function& node) { return node.position_; }
  static std::size_t output_count(const Function& node) { return node.outputs_.size(); }
  static auto& inputs(Function& node) { return node.inputs_; }
  static auto& hooks(Function& node) { return node.hooks_; }
  static const Shape& shape(const Edge& edge) { return edge.node->outputs_[edge.output].shape; }

  /// Keeps other threads out of a node that their graphs share, such as a parameter's.
  struct Lock : SpinLock {
    explicit Lock(Function& node) : SpinLock(node.locked_) {}
  };

 private:
  static void detach_saved(Function& op, const Tensors& outputs);
};

/// Passes the gradients of `node`'s outputs through their hooks.
void run_hooks(Function& node, Tensors& grads);

/// Whether checkpoint() is running a function on this thread.
bool is_checkpointing();

/// Tells checkpoint(), if it is running a function on this thread, that `op` is about to run.
void note_for_checkpoint(const std::shared_ptr<Function>& op, const Tensors& inputs);

/// Gives `node` back the saved tensors that checkpoint() took from it.
void restore_saved(Function& node);

/// `grad` itself if nobody else can see it, else a copy, so that it may be changed in place.
Tensor unshared(Tensor grad);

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
