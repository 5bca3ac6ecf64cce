#pragma once

#include <atomic>
#include <spool/nn/module.hpp>

namespace spool::nn::detail {

/// A registered hook: one of the two functions is set.
struct Hook {
  Module* module;  // Null once the hook is removed.
  ForwardPreHook before;
  ForwardHook after;
};

/// What the search for unregistered layers knows about a module. It goes along when that moves.
struct Usage {
  const Module* module = nullptr;
  /// Counts up as modules are constructed, so a member's is above that of the module around it.
  int64_t serial = 0;
  /// Whether it has been trained through operator(), as opposed to a bare forward().
  std::atomic<bool> was_called = false;
  /// Whether it has recorded a graph without a stray layer that lacks an optimizer.
  std::atomic<bool> is_vetted = false;
  /// A layer that it uses and that looks like its member, but is not registered.
  std::atomic<const std::type_info*> unregistered = nullptr;
};

/// The path of what is called `name` in the module at `path`.
std::string path_to(const std::string& path, const std::string& name);

/// The name of a class, without namespaces.
std::string name_of(const std::type_info& type);

/// An `index` that may count from the end as one in [0, size). Errors name the `container`.
int64_t checked_index(const Module& container, int64_t index, int64_t size);

/// Makes all handles to `tensor` refer to a new leaf on `elements`.
void replace_elements(const Tensor& tensor, Array elements, bool requires_grad);

/// Walks over a module and all below it.
struct Tree {
  using Kind = Module::Kind;

  /// The defined tensors of the given `kinds`, a shared one under each of its names.
  static Named<Tensor> tensors(const Module& module, std::initializer_list<Kind> kinds);
  /// All of them, of any kind.
  static Named<Tensor> tensors(const Module& module) {
    return tensors(module, {Kind::Parameter, Kind::Buffer, Kind::TransientBuffer});
  }
  /// The parameters and persistent buffers, without history.
  static StateDict state(const Module& module);
  /// The outermost module above `module`, or itself.
  static const Module& root(const Module& module);

  /// A module constructed as `module` was, by its own rebuild() or else by `factory`.
  static std::unique_ptr<Module> rebuild(const Module& module, Factory factory);
  /// For a container's rebuild(): gives the empty `copy` rebuilt children, and returns them.
  static std::vector<Module*> rebuild_children(const Module& module, Module& copy);
  /// Gives `copy`, which has the structure of `original`, its tensors and modes too.
  static void make_equal(Module& copy, const Module& original);
};

}  // namespace spool::nn::detail
