#include <spool/autograd/function.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>

namespace spool {

// A long chain of nodes would overflow the stack if each destructor called the next. Instead the
// outermost one keeps a list, and the others add their inputs to it.
Function::~Function() {
  if (!is_recorded()) return;
  thread_local std::vector<std::shared_ptr<Function>>* doomed = nullptr;
  std::vector<std::shared_ptr<Function>> list;
  const bool outermost = doomed == nullptr;
  if (outermost) doomed = &list;

  // These may hold the same nodes as the inputs, and must not be the last to let go of them.
  segment_ = nullptr;
  hooks_.clear();
  for (Input& input : inputs_) {
    std::shared_ptr<Function> node = std::move(input.edge.node);
    if (node.use_count() == 1) doomed->push_back(std::move(node));
  }
  if (!outermost) return;
  while (!list.empty()) {
    const std::shared_ptr<Function> node = std::move(list.back());
    list.pop_back();
  }
  doomed = nullptr;
}

void Function::save(const Tensor& tensor) {
  if (is_recorded()) saved_.push_back({tensor, tensor.defined() ? tensor.array().version() : 0});
}

Tensor Function::saved(std::size_t i) {
  check(i < saved_.size(), "{}: backward asks for saved tensor {}, but forward saved {}", name_, i,
        saved_.size());
  const Saved& saved = saved_[i];
  if (!saved.tensor.defined()) return {};
  check(saved.tensor.array().version() == saved.version,
        "{}: a {} tensor that backward needs was changed in place after forward; call backward "
        "first, or change a clone()",
        name_, saved.tensor.shape());
  if (!is_grad_enabled() || !is_differentiable(saved.tensor.dtype())) return saved.tensor;
  if (saved.input >= 0) return TensorImpl::make(saved.tensor.array(), inputs_[saved.input].edge);
  if (saved.output >= 0) {
    return TensorImpl::make(saved.tensor.array(), {*self_, static_cast<std::size_t>(saved.output)});
  }
  return Tape::without_second_derivative(*this, saved.tensor, {});
}

const Function::Output& Function::source_of(std::size_t i) const {
  check(i < inputs_.size() && inputs_[i].edge.node != nullptr,
        "{}: input {} needs no gradient, so its shape and dtype were not kept", name_, i);
  const Edge& edge = inputs_[i].edge;
  return edge.node->outputs_[edge.output];
}

Tensors apply_function(const std::shared_ptr<Function>& op, const Tensors& inputs) {
  return Tape::run_forward(op, inputs);
}

}  // namespace spool
