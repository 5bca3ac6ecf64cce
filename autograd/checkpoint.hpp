#pragma once

#include <functional>
#include <optional>
#include <spool/autograd/tensor.hpp>
#include <utility>

namespace spool {

namespace detail {
void run_checkpointed(const std::function<void()>& first, std::function<void(const Tensors&)> again,
                      const Tensors& inputs);
}  // namespace detail

/// Returns `f(inputs...)`, but keeps none of the tensors that its ops save for backward: when
/// backward needs them, it runs `f` again, with the same random numbers. `f` may use parameters and
/// return anything. It is copied; a module is held by reference. What it refers to must last until
/// backward, which throws if `f` has come to compute something else.
template <class F, std::same_as<Tensor>... Inputs>
auto checkpoint(F&& f, const Inputs&... inputs) {
  auto held = [&] {
    if constexpr (std::is_copy_constructible_v<std::decay_t<F>>) {
      return std::decay_t<F>(f);
    } else {
      static_assert(std::is_lvalue_reference_v<F>, "checkpoint: the module must outlive backward");
      return std::ref(f);
    }
  }();
  std::optional<std::decay_t<decltype(f(inputs...))>> result;
  auto again = [held](const Tensors& kept) mutable {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      held(kept[I]...);
    }(std::index_sequence_for<Inputs...>());
  };
  detail::run_checkpointed([&] { result.emplace(f(inputs...)); }, std::move(again), {inputs...});
  return *std::move(result);
}

/// Whether checkpoint() is running a function for the second time on this thread. Code with a side
/// effect, such as batch norm's running statistics, skips it then.
bool is_recomputing();

}  // namespace spool
