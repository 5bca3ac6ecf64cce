#include <algorithm>
#include <atomic>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {
namespace {

std::atomic<int64_t> next_position = 1;

class Constant final : public Function {
 public:
  Constant() : Function("constant") {}
  Tensors forward(const Tensors& inputs) override { return inputs; }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
};

class NoSecondDerivative final : public Function {
 public:
  explicit NoSecondDerivative(std::string_view op) : Function(op) {}
  Tensors forward(const Tensors& inputs) override { return inputs; }
  Tensors backward(const Tensors& /*grads*/) override {
    fail(
        "{}: has no second derivative, because its backward is not made of recorded ops on its "
        "inputs and outputs",
        name());
  }
};

// Gives an output a handle of its own, and ties it to the input whose storage it views.
void claim_output(Tensor& output, const Tensors& inputs, bool only_rearranges) {
  if (!TensorImpl::is_only_handle(output)) output = Tensor(output.array());
  TensorImpl& impl = output.impl();
  impl.edge = {};
  impl.base = Tensor();
  for (const Tensor& input : inputs) {
    if (!input.defined() || !input.array().shares_storage(impl.array)) continue;
    impl.base = input.impl().base.defined() ? input.impl().base : input;
    impl.rewrites = impl.base.impl().rewrites;
    impl.is_plain_view =
        only_rearranges && (input.is_same(impl.base) || input.impl().is_plain_view);
    return;
  }
}

}  // namespace

int index_of(const Tensor& tensor, const Tensors& list) {
  for (int i = 0; const Tensor& listed : list) {
    if (listed.is_same(tensor)) return i;
    ++i;
  }
  return -1;
}

Tensors Tape::run_forward(std::shared_ptr<Function> op, const Tensors& inputs) {
  for (const Tensor& input : inputs) {
    check(!input.defined() || input.dtype() != DType::String || op->takes_strings(),
          "{}: is not defined for string", op->name());
  }
  check(!op->is_recorded(), "{}: a node can be applied only once; make one per call", op->name());
  const bool record = is_grad_enabled() && std::ranges::any_of(inputs, [&](const Tensor& input) {
                        return TensorImpl::current_edge(op->name(), input).node != nullptr;
                      });
  if (record) {
    for (const Tensor& input : inputs) {
      const Edge& edge = TensorImpl::current_edge(op->name(), input);
      op->inputs_.push_back({edge, edge.node != nullptr});
    }
  }
  note_for_checkpoint(op, inputs);

  // An op that can take strings does no arithmetic, forward or backward.
  const bool only_rearranges = is_grad_enabled() && op->takes_strings();
  const NoGrad inside_the_op;
  op->given_ = &inputs;
  Tensors outputs = run_observed(*op, false, inputs);
  op->given_ = nullptr;
  check(!outputs.empty() && std::ranges::all_of(outputs, &Tensor::defined),
        "{}: forward returned no tensor, or an undefined one", op->name());
  detach_saved(*op, outputs);
  for (Tensor& output : outputs) claim_output(output, inputs, only_rearranges);
  if (record) append(std::move(op), outputs);
  return outputs;
}

void Tape::detach_saved(Function& op, const Tensors& outputs) {
  for (Function::Saved& saved : op.saved_) {
    if (!saved.tensor.defined() || saved.input >= 0) continue;
    saved.output = index_of(saved.tensor, outputs);
    saved.tensor = Tensor(saved.tensor.array());
  }
}

void Tape::append(std::shared_ptr<Function> node, std::span<const Tensor> outputs) {
  node->position_ = next_position.fetch_add(1, std::memory_order_relaxed);
  for (const Tensor& output : outputs) node->outputs_.push_back({output.shape(), output.dtype()});
  const auto attach = [outputs](std::size_t i, std::shared_ptr<Function> source) {
    TensorImpl& output = outputs[i].impl();
    if (is_differentiable(output.array.dtype())) output.edge = {std::move(source), i};
  };
  for (std::size_t i = 1; i < outputs.size(); ++i) attach(i, node);
  // Moved, since a copy is an atomic operation, which costs as much as a tiny kernel.
  attach(0, std::move(node));
}

Tensors Tape::run_backward(const std::shared_ptr<Function>& self, Tensors& grads) {
  Function& node = *self;
  check(!node.released_,
        "{}: an earlier backward freed this part of the graph; pass {{.retain_graph = true}} to "
        "it, or detach() tensors that are carried from one step to the next",
        node.name());
  for (std::size_t i = 0; i < grads.size(); ++i) {
    const Function::Output& output = node.outputs_[i];
    if (grads[i].defined() || !is_differentiable(output.dtype)) continue;
    grads[i] = Tensor(kernels::full({}, 0, output.dtype).broadcast_to(output.shape));
    if (is_grad_enabled()) grads[i] = as_constant(grads[i]);
  }
  if (node.segment_ != nullptr) restore_saved(node);

  node.self_ = &self;
  Tensors results = run_observed(node, true, grads);
  check(results.size() <= node.inputs_.size(), "{}: backward returned {} gradients for {} inputs",
        node.name(), results.size(), node.inputs_.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    Tensor& result = results[i];
    if (!node.needs_grad(i)) result = Tensor();
    if (!result.defined()) continue;
    const Function::Output& input = node.source_of(i);
    check(result.shape() == input.shape && result.dtype() == input.dtype,
          "{}: backward returned a {} {} gradient for input {}, which is {} {}", node.name(),
          result.dtype(), result.shape(), i, input.dtype, input.shape);
    // When a graph is being built, the gradients that reach a node are on it. If a result is not,
    // backward left the tape.
    if (is_grad_enabled() && !result.requires_grad()) {
      result = without_second_derivative(node, result, grads);
    }
  }
  return results;
}

Tensor Tape::as_constant(const Tensor& grad) {
  Tensor constant(grad.array());
  append(std::make_shared<Constant>(), {&constant, 1});
  return constant;
}

Tensor Tape::without_second_derivative(Function& node, const Tensor& value, const Tensors& grads) {
  const auto stop = std::make_shared<NoSecondDerivative>(node.name());
  stop->inputs_ = node.inputs_;
  for (const Tensor& grad : grads) {
    if (grad.requires_grad()) stop->inputs_.push_back({grad.impl().edge, true});
  }
  Tensor result(value.array());
  append(stop, {&result, 1});
  return result;
}

void Tape::release(Function& node) {
  if (node.saved_.empty()) return;
  for (Function::Saved& saved : node.saved_) saved.tensor = Tensor();
  node.released_ = true;
}

}  // namespace spool
