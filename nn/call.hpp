#pragma once

// Hooks, and the machinery behind Module::call.

#include <functional>
#include <memory>
#include <spool/autograd/tensor.hpp>
#include <spool/core/error.hpp>
#include <tuple>
#include <typeinfo>

namespace spool::nn {

class Module;

/// Sees the tensors that `module` is about to be called with.
using ForwardPreHook = std::function<void(Module& module, const Tensors& inputs)>;
/// Sees the tensors of a finished call, and may replace any of its `outputs`.
using ForwardHook = std::function<void(Module& module, const Tensors& inputs, Tensors& outputs)>;

namespace detail {

struct Hook;
struct Tree;
struct Usage;

/// One call of a module, on this thread's stack of such calls.
class Call {
 public:
  explicit Call(Module& module);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Whether before() and after() would have nothing to do.
  bool is_plain() const { return is_plain_; }
  void before(const Tensors& inputs) const;
  void after(const Tensors& inputs, Tensors& outputs) const;
  /// Throws the `error` that is being handled, with the path of the innermost module in front.
  [[noreturn]] void rethrow(const Error& error) const;

 private:
  void look_for_owner();

  Module& module_;
  const Call* outer_;
  const std::type_info* owner_ = nullptr;  // The class that uses the module without registering it.
  bool is_plain_;
};

/// Calls `visit` on `value` if it is a tensor, or else on the tensors in it. A struct shows its
/// own through a method `tensors()` that returns std::tie of them.
template <class T, class Visit>
void for_each_tensor(T& value, Visit&& visit) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    visit(value);
  } else if constexpr (requires { sizeof(std::tuple_size<std::remove_const_t<T>>); }) {
    std::apply([&](auto&... parts) { (for_each_tensor(parts, visit), ...); }, value);
  } else if constexpr (requires { value.tensors(); }) {
    auto parts = value.tensors();
    for_each_tensor(parts, visit);
  } else if constexpr (requires { value.has_value() && &*value; }) {
    if (value.has_value()) for_each_tensor(*value, visit);
  } else if constexpr (requires { &*value.begin(); }) {
    for (auto& part : value) for_each_tensor(part, visit);
  }
}

using Factory = std::unique_ptr<Module> (*)();

struct AnyArgument {
  template <class T>
    requires(!std::is_base_of_v<Module, T>)
  operator T() const;
};

/// Constructs an M, if there is only one way to. Null if its constructor accepts an argument: the
/// default need not be the value that a given M was made with.
template <class M>
constexpr Factory factory_of() {
  using Any = AnyArgument;
  if constexpr (std::is_default_constructible_v<M> && !std::is_constructible_v<M, Any> &&
                !std::is_constructible_v<M, Any, Any> &&
                !std::is_constructible_v<M, Any, Any, Any>) {
    return []() -> std::unique_ptr<Module> { return std::make_unique<M>(); };
  } else {
    return nullptr;
  }
}

}  // namespace detail

/// Refers to a registered hook. Dropping the handle leaves the hook in place.
class HookHandle {
 public:
  HookHandle() = default;
  /// Unregisters the hook, unless it or its module is already gone.
  void remove();

 private:
  friend class Module;
  explicit HookHandle(const std::shared_ptr<detail::Hook>& hook) : hook_(hook) {}

  std::weak_ptr<detail::Hook> hook_;
};

}  // namespace spool::nn
