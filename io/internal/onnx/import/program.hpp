#pragma once

#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {

/// Where a run keeps a value. Slot 0 stays undefined, for inputs that are left out. The weights
/// come next, then the inputs, and then what the nodes compute.
using Slot = std::size_t;

/// A node that is ready to run.
struct Step {
  std::string label;  ///< For errors.
  Kernel kernel;
  Join join;
  std::vector<Slot> inputs = {};
  std::vector<Slot> outputs = {};    ///< 0 for one that is not wanted.
  std::vector<Slot> last_uses = {};  ///< Freed after this step.
  bool continues = false;  ///< Whether it can join the step before, whose result it alone uses.
  bool follows_mode = false;
};

/// A checked graph, in the order that it runs in. It never changes, so clones and threads share it.
struct Program {
  /// Throws if the graph is malformed, or else lists all of it that is not supported.
  explicit Program(Graph graph);

  /// The outputs, given the current value of each of `weights` and a tensor for each of `inputs`.
  std::vector<Tensor> run(std::span<const Tensor* const> current, std::span<const Tensor> given,
                          bool training) const;

  std::vector<OnnxPort> inputs;
  std::vector<OnnxPort> outputs;
  std::vector<Weight> weights;  ///< None has an unknown role.
  std::vector<Step> steps;
  std::vector<Slot> results;
  std::size_t slots = 0;
  bool trains = false;  ///< Whether the file was exported in training mode.
};

/// Orders the nodes so that each comes after those that it depends on. Throws for a cycle, and for
/// a value that is defined twice or never.
void sort_nodes(Graph& graph);

/// Makes each SequenceAt of a SplitToSequence one node on tensors. The nodes must be in order.
void inline_splits(Graph& graph);

/// Turns Constant nodes into weights, and decides which weights are trained.
void assign_roles(Graph& graph);

/// Fills in the steps of `program` for a sorted graph. Throws, listing all that it cannot map.
void compile(const Graph& graph, Program& program);

/// The letter in `op.inputs` for input `i`, or zero if it takes none such.
char input_letter(const Operator& op, std::size_t i);

}  // namespace spool::io::onnx
