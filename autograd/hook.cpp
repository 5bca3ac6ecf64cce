#include <spool/autograd/hook.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>

namespace spool {

struct OutputHook {
  std::size_t output;
  GradHook call;
  bool removed = false;
};

GradHookHandle register_hook(const Tensor& tensor, GradHook hook) {
  const Edge& edge = TensorImpl::current_edge("register_hook", tensor);
  check(edge.node != nullptr, "register_hook: the tensor does not require a gradient");
  check(hook != nullptr, "register_hook: the hook is empty");
  GradHookHandle handle;
  handle.node_ = edge.node;
  handle.hook_ =
      Tape::hooks(*edge.node)
          .emplace_back(std::make_shared<OutputHook>(OutputHook{edge.output, std::move(hook)}));
  return handle;
}

void GradHookHandle::remove() {
  const std::shared_ptr<Function> node = node_.lock();
  const std::shared_ptr<OutputHook> hook = hook_.lock();
  if (hook == nullptr) return;
  hook->removed = true;  // Also for the node that took it over when its tensor was converted.
  if (node != nullptr) std::erase(Tape::hooks(*node), hook);
}

void run_hooks(Function& node, Tensors& grads) {
  // A copy of the list, since a hook may add or remove hooks.
  for (const auto& hook : std::vector(Tape::hooks(node))) {
    Tensor& grad = grads[hook->output];
    if (hook->removed || !grad.defined()) continue;
    grad = unshared(std::move(grad));
    const Tensor result = hook->call(grad);
    if (!result.defined()) continue;
    check(result.shape() == grad.shape() && result.dtype() == grad.dtype(),
          "a gradient hook on a result of {} returned {} {} in place of {} {}", node.name(),
          result.dtype(), result.shape(), grad.dtype(), grad.shape());
    grad = is_grad_enabled() && !result.requires_grad() ? Tape::as_constant(result) : result;
  }
}

}  // namespace spool
