#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/local_generator.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/clone.hpp>
#include <spool/nn/internal/tree.hpp>
#include <unordered_map>
#include <unordered_set>

namespace spool::nn::detail {
namespace {

constexpr std::string_view kAdvice =
    "pass the constructor's arguments, as in clone(model, args...), or override rebuild()";

}  // namespace

std::unique_ptr<Module> Tree::rebuild(const Module& module, Factory factory) {
  std::unique_ptr<Module> copy = module.rebuild();
  if (const Module* made = copy.get(); made != nullptr && typeid(*made) == typeid(module)) {
    return copy;  // Otherwise it is the rebuild() of a base class.
  }
  check(factory != nullptr, "clone: cannot tell how the {} was constructed; {}", module.type_name(),
        kAdvice);
  return factory();
}

std::vector<Module*> Tree::rebuild_children(const Module& module, Module& copy) {
  std::vector<Module*> children;
  if (typeid(module) != typeid(copy)) return children;
  for (const Module::Child& child : module.children_) {
    children.push_back(
        &copy.adopt(child.name, rebuild(*child.module, child.factory), child.factory));
  }
  return children;
}

void Tree::make_equal(Module& copy, const Module& original) {
  std::unordered_set<const TensorImpl*> taken;
  for (const auto& [name, tensor] : tensors(original)) taken.insert(&tensor.impl());
  std::unordered_map<const TensorImpl*, Tensor> copy_of;
  const auto copy_tensor = [&](Tensor& to, const Tensor& from) {
    if (!from.defined()) return void(to = Tensor());
    const auto [entry, is_new] = copy_of.try_emplace(&from.impl());
    if (is_new) {
      // The new handle is kept where possible, since a member of the class may be a copy of it.
      const bool is_free = to.defined() && taken.insert(&to.impl()).second;
      entry->second = is_free ? to : Tensor(from.array());
      replace_elements(entry->second, kernels::clone(from.array()), from.requires_grad());
      entry->second.impl().was_trainable = from.impl().was_trainable;
    }
    to = entry->second;
  };

  const Named<Module*> targets = copy.named_modules();
  const Named<const Module*> sources = original.named_modules();
  const auto alike = [](const auto& target, const auto& source) {
    return target.first == source.first && typeid(*target.second) == typeid(*source.second) &&
           std::ranges::equal(target.second->entries_, source.second->entries_, {},
                              &Module::Entry::name, &Module::Entry::name);
  };
  check(std::ranges::equal(targets, sources, alike),
        "clone: a newly constructed {} has other layers than the original; {}", copy.type_name(),
        kAdvice);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i].second->training_ = sources[i].second->training_;
    auto source = sources[i].second->entries_.begin();
    for (Module::Entry& entry : targets[i].second->entries_) {
      copy_tensor(entry.tensor, (source++)->tensor);
    }
  }
}

std::unique_ptr<Module> clone(const Module& module,
                              const std::function<std::unique_ptr<Module>()>& construct) {
  // Weights that are about to be overwritten should not shift the rest of a seeded run.
  Generator scratch = default_generator();
  const LocalGenerator local(scratch);
  std::unique_ptr<Module> copy = construct();
  Tree::make_equal(*copy, module);
  return copy;
}

std::unique_ptr<Module> clone(const Module& module, const std::type_info& type, Factory factory) {
  check(typeid(module) == type, "clone: the {} was passed as a {}; pass it as what it is",
        module.type_name(), name_of(type));
  return detail::clone(module, [&] { return Tree::rebuild(module, factory); });
}

}  // namespace spool::nn::detail
