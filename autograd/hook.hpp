#pragma once

#include <functional>
#include <memory>
#include <spool/autograd/tensor.hpp>

namespace spool {

struct OutputHook;

/// Sees a tensor's gradient, and may change it in place. A defined result replaces the gradient.
using GradHook = std::function<Tensor(const Tensor& grad)>;

/// Refers to a registered gradient hook. Dropping the handle leaves the hook in place.
class GradHookHandle {
 public:
  GradHookHandle() = default;
  /// Unregisters the hook, unless it or its graph is already gone.
  void remove();

 private:
  friend GradHookHandle register_hook(const Tensor& tensor, GradHook hook);

  std::weak_ptr<Function> node_;
  std::weak_ptr<OutputHook> hook_;
};

/// Calls `hook` once in each backward pass that reaches `tensor`, with its whole gradient, before
/// that is passed on or added to grad(). Hooks run in the order of their registration. `tensor`
/// owns the hook, so one that captures `tensor` by value keeps both alive until it is removed.
GradHookHandle register_hook(const Tensor& tensor, GradHook hook);

/// The same for a hook that returns nothing.
template <class Hook>
  requires std::is_void_v<std::invoke_result_t<Hook&, const Tensor&>>
GradHookHandle register_hook(const Tensor& tensor, Hook hook) {
  return register_hook(tensor, [hook = std::move(hook)](const Tensor& grad) mutable {
    hook(grad);
    return Tensor();
  });
}

}  // namespace spool
