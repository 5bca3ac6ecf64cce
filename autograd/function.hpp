#pragma once

#include <atomic>
#include <memory>
#include <spool/autograd/grad_mode.hpp>
#include <spool/autograd/tensor.hpp>
#include <spool/core/recycler.hpp>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace spool {

class Segment;
struct OutputHook;

/// One of an op's settings, such as an axis or a stride.
struct Attribute {
  std::string_view name;  ///< The option's own, such as "dim".
  std::variant<int64_t, double, Dims, std::string_view> value;  ///< A flag is 0 or 1.
};
/// All the settings of one op.
using Attributes = std::vector<Attribute>;

/// Where a tensor came from: which output of which node. Empty if it needs no gradient.
struct Edge {
  std::shared_ptr<Function> node;  ///< The op that made it, or a leaf's collector of gradients.
  std::size_t output = 0;          ///< The position among that node's outputs.
};

/// One use of an op, and its node on the tape. Derive from it, and run it with apply().
class Function {
 public:
  /// `name` appears in errors and profiles. It must outlive the node, as a literal does.
  explicit Function(std::string_view name) : name_(name) {}
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  virtual ~Function();

  /// Computes the outputs, with recording off, and leaves the inputs as they are. Optional inputs
  /// may be undefined.
  virtual Tensors forward(const Tensors& inputs) = 0;

  /// Given one gradient per output, returns one per input, in that input's shape and dtype. An
  /// undefined or missing one means zero. Written with ops, it can itself be differentiated;
  /// is_grad_enabled() tells when that is asked for. Otherwise a second derivative throws.
  virtual Tensors backward(const Tensors& grads) = 0;

  /// The op's settings, for observers.
  virtual Attributes attributes() const { return {}; }

  /// Whether inputs may be strings. If not, apply() refuses them before forward runs.
  virtual bool takes_strings() const { return false; }

  /// What errors and the profiler call this op.
  std::string_view name() const { return name_; }

 protected:
  /// In forward: keeps an input, an output or any other tensor for backward.
  void save(const Tensor& tensor);
  /// In backward: the tensor from the i-th call of save(). Throws if it has been changed since.
  /// One that is neither an input nor an output has no history, so a second derivative through it
  /// throws; detach() it if it is a constant.
  Tensor saved(std::size_t i);
  /// The same as a constant, always without history. It costs less, and lasts until backward
  /// returns.
  const Tensor& saved_constant(std::size_t i) const;

  /// Whether a gradient is wanted for input `i`. In forward, whether one could be.
  bool needs_grad(std::size_t i) const { return i < inputs_.size() && inputs_[i].wanted; }
  /// Whether this use is being recorded, so that backward may follow.
  bool is_recorded() const { return !inputs_.empty(); }
  /// The shape of an input that needs a gradient.
  const Shape& input_shape(std::size_t i) const { return source_of(i).shape; }
  /// The dtype of an input that needs a gradient.
  DType input_dtype(std::size_t i) const { return source_of(i).dtype; }

 private:
  friend class Repeatable;
  friend class Segment;
  friend class Tape;

  struct Input {
    Edge edge;
    bool wanted = false;
  };
  struct Output {
    Shape shape;
    DType dtype = DType::Float32;
  };
  struct Saved {
    Tensor tensor;  // Without history: the node holds only its inputs', so no cycle can form.
    int64_t version = 0;
    int input = -1;   // Which of this node's inputs it is, if any.
    int output = -1;  // Or which of its outputs.
  };

  const Output& source_of(std::size_t i) const;

  std::string_view name_;
  int64_t position_ = 0;  // On the tape: a node comes after all that it depends on.
  bool released_ = false;
  std::atomic<bool> locked_ = false;
  const Tensors* given_ = nullptr;                   // The inputs, while forward runs.
  const std::shared_ptr<Function>* self_ = nullptr;  // While backward runs.
  SmallVector<Input, 3> inputs_;
  SmallVector<Output, 1> outputs_;
  SmallVector<Saved, 3> saved_;
  std::shared_ptr<Segment> segment_;  // Has the saved tensors again, if checkpoint() dropped them.
  std::vector<std::shared_ptr<OutputHook>> hooks_;
};

/// Runs `op` on `inputs` and, if any of them requires a gradient, records it. Every op passes here.
Tensors apply_function(std::shared_ptr<Function> op, const Tensors& inputs);

/// Runs the op `Op(settings...)` on `inputs` and returns all its outputs.
template <class Op, class... Settings>
Tensors apply_all(const Tensors& inputs, Settings&&... settings) {
  return apply_function(detail::make_recycled<Op>(std::forward<Settings>(settings)...), inputs);
}

/// Runs the op `Op(settings...)` on `inputs` and returns its first output.
template <class Op, class... Settings>
Tensor apply(const Tensors& inputs, Settings&&... settings) {
  return std::move(apply_all<Op>(inputs, std::forward<Settings>(settings)...)[0]);
}

}  // namespace spool
