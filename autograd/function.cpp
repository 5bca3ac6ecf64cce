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

// A node must not hold any tensor that a later write could point back at it. Inputs are detached
// here, and the rest once the outputs are known.
void Function::save(const Tensor& tensor) {
  if (!is_recorded()) return;
  if (!tensor.defined()) return saved_.push_back({});
  const int input = given_ != nullptr ? index_of(tensor, *given_) : -1;
  saved_.push_back({input >= 0 ? Tensor(tensor.array()) : tensor, tensor.array().version(), input});
}

const Tensor& Function::saved_constant(std::size_t i) const {
  check(i < saved_.size(), "{}: backward asks for saved tensor {}, but forward saved {}", name_, i,
        saved_.size());
  const Saved& saved = saved_[i];
  if (!saved.tensor.defined()) return saved.tensor;
  check(saved.tensor.array().version() == saved.version,
        "{}: a {} tensor that backward needs was changed in place after forward; call backward "
        "first, or change a clone()",
        name_, saved.tensor.shape());
  return saved.tensor;
}

Tensor Function::saved(std::size_t i) {
  const Tensor& constant = saved_constant(i);
  if (!is_grad_enabled() || !constant.defined() || !is_differentiable(constant.dtype()))
    return constant;
  const Saved& saved = saved_[i];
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

Tensors apply_function(std::shared_ptr<Function> op, const Tensors& inputs) {
  return Tape::run_forward(std::move(op), inputs);
}

}  // namespace spool
