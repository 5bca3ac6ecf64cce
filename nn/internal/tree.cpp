#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/tree.hpp>

namespace spool::nn::detail {

std::string path_to(const std::string& path, const std::string& name) {
  return path.empty() ? name : path + '.' + name;
}

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name = readable ? readable.get() : type.name();
  if (name.ends_with('>')) {
    const std::string arguments = name.substr(name.find('<'));
    name.resize(name.size() - arguments.size());
    // BatchNorm<2> is known as BatchNorm2d.
    if (name.starts_with("spool::") && std::isdigit(arguments[1]) != 0) {
      name += {arguments[1], 'd'};
    }
  }
  return name.substr(name.find_last_of(':') + 1);
}

int64_t checked_index(const Module& container, int64_t index, int64_t size) {
  if (index < -size || index >= size) {
    fail("{}: index {} is out of range for {} modules", container.type_name(), index, size);
  }
  return index < 0 ? index + size : index;
}

void replace_elements(const Tensor& tensor, Array elements, bool requires_grad) {
  TensorImpl& impl = tensor.impl();
  const Edge old = impl.edge.node != nullptr ? impl.edge : impl.frozen;
  impl.array = std::move(elements);
  impl.edge = impl.frozen = {};
  impl.base = Tensor();
  if (Leaf* before = Leaf::at(old)) {
    Leaf& after = *Leaf::at(tensor.set_requires_grad().impl().edge);
    Tape::hooks(after) = Tape::hooks(*before);
    after.owner = before->owner;
  }
  tensor.set_requires_grad(requires_grad);
}

Named<Tensor> Tree::tensors(const Module& module, std::initializer_list<Kind> kinds) {
  Named<Tensor> found;
  for (const auto& [path, owner] : module.named_modules()) {
    for (const Module::Entry& entry : owner->entries_) {
      if (entry.tensor.defined() && std::ranges::contains(kinds, entry.kind)) {
        found.emplace_back(path_to(path, entry.name), entry.tensor);
      }
    }
  }
  return found;
}

const Module& Tree::root(const Module& module) {
  const Module* outermost = &module;
  while (outermost->parent_ != nullptr) outermost = outermost->parent_;
  return *outermost;
}

StateDict Tree::state(const Module& module) {
  StateDict state;
  for (const auto& [name, tensor] : tensors(module, {Kind::Parameter, Kind::Buffer})) {
    state.emplace(name, Tensor(tensor.array()));
  }
  return state;
}

}  // namespace spool::nn::detail
