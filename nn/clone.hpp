#pragma once

#include <spool/nn/module.hpp>

namespace spool::nn {

namespace detail {
std::unique_ptr<Module> clone(const Module& module, const std::type_info& type, Factory factory);
std::unique_ptr<Module> clone(const Module& module,
                              const std::function<std::unique_ptr<Module>()>& construct);
}  // namespace detail

/// A deep copy of `module`: a new one with the same weights, buffers, dtypes, ties, frozen
/// parameters and modes, and without gradients or hooks. Other members are as the constructor sets
/// them. For a class of your own whose constructor takes arguments, give them again as `args`, or
/// override rebuild(). The default generator is left as it was.
template <std::derived_from<Module> M, class... Args>
M clone(const M& module, Args&&... args) {
  std::unique_ptr<Module> copy;
  if constexpr (sizeof...(Args) == 0) {
    copy = detail::clone(module, typeid(M), detail::factory_of<M>());
  } else {
    copy = detail::clone(module, [&] { return std::make_unique<M>(std::forward<Args>(args)...); });
  }
  return std::move(static_cast<M&>(*copy));
}

}  // namespace spool::nn
