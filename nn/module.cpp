#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/nn/internal/tree.hpp>
#include <unordered_set>

namespace spool::nn {
namespace {

using detail::path_to;
using detail::Tree;

template <class M>
void list_modules(M& module, const std::string& path, Named<M*>& list) {
  list.emplace_back(path, &module);
  for (const auto& [name, child] : module.named_children()) {
    list_modules(*child, path_to(path, name), list);
  }
}

Named<Tensor> without_repeats(Named<Tensor> tensors) {
  std::unordered_set<const TensorImpl*> seen;
  Named<Tensor> firsts;
  for (auto& named : tensors) {
    if (seen.insert(&named.second.impl()).second) firsts.push_back(std::move(named));
  }
  return firsts;
}

std::vector<Tensor> without_names(const Named<Tensor>& named) {
  std::vector<Tensor> tensors;
  tensors.reserve(named.size());
  for (const auto& [name, tensor] : named) tensors.push_back(tensor);
  return tensors;
}

void convert(const Tensor& tensor, DType dtype) {
  const Tensor grad = tensor.grad();
  detail::replace_elements(tensor, kernels::with_dtype(tensor.array(), dtype),
                           tensor.requires_grad());
  if (grad.defined()) tensor.set_grad(Tensor(kernels::with_dtype(grad.array(), dtype)));
}

}  // namespace

Module::Module() : usage_(std::make_shared<detail::Usage>()) {
  static std::atomic<int64_t> constructed = 0;
  usage_->module = this;
  usage_->serial = constructed++;
}

Module::Module(Module&& other) noexcept : Module() { take(other); }

Module& Module::operator=(Module&& other) noexcept {
  if (this != &other) take(other);
  return *this;
}

Module::~Module() = default;

void Module::take(Module& other) {
  const std::vector<Child> replaced = std::move(children_);  // `other` may be one of them.
  children_ = std::exchange(other.children_, std::vector<Child>());
  entries_ = std::move(other.entries_);
  hooks_ = std::move(other.hooks_);
  usage_.swap(other.usage_);
  std::swap(usage_->module, other.usage_->module);
  training_ = other.training_;
  for (const Child& child : children_) child.module->parent_ = this;
  for (const auto& hook : hooks_) hook->module = this;
}

void Module::check_name(const std::string& name) const {
  check(!name.empty() && !name.contains('.'),
        "{}: cannot register \"{}\"; a name is not empty and has no dot", type_name(), name);
  check(!std::ranges::contains(entries_, name, &Entry::name) &&
            !std::ranges::contains(children_, name, &Child::name),
        "{}: the name \"{}\" is already taken", type_name(), name);
}

Tensor& Module::add(std::string name, Kind kind, Tensor value) {
  check_name(name);
  check(value.is_leaf(), "{}: \"{}\" is the result of a recorded op; detach() it", type_name(),
        name);
  if (kind == Kind::Parameter && value.defined()) {
    value.set_requires_grad().impl().was_trainable = true;
    Leaf::at(value.impl().edge)->owner = usage_;
  }
  entries_.push_back({std::move(name), kind, std::move(value)});
  return entries_.back().tensor;
}

Tensor& Module::parameter(std::string name, Tensor value) {
  return add(std::move(name), Kind::Parameter, std::move(value));
}

Tensor& Module::buffer(std::string name, Tensor value, bool persistent) {
  return add(std::move(name), persistent ? Kind::Buffer : Kind::TransientBuffer, std::move(value));
}

Module& Module::adopt(std::string name, std::unique_ptr<Module> module, detail::Factory factory) {
  check_name(name);
  module->parent_ = this;
  if (!training_) module->eval();
  children_.push_back({std::move(name), std::move(module), factory});
  return *children_.back().module;
}

Named<Tensor> Module::named_parameters() const {
  Named<Tensor> parameters = without_repeats(Tree::tensors(*this, {Kind::Parameter}));
  for (const auto& [name, parameter] : parameters) {
    if (parameter.impl().was_trainable) continue;
    check(parameter.requires_grad() && parameter.is_leaf(),
          "{}: {} was replaced by a tensor that collects no gradient; to set its values, copy() "
          "them into it under NoGrad",
          type_name(), name);
    parameter.impl().was_trainable = true;
  }
  return parameters;
}

Named<Tensor> Module::named_buffers() const {
  return without_repeats(Tree::tensors(*this, {Kind::Buffer, Kind::TransientBuffer}));
}

std::vector<Tensor> Module::parameters() const { return without_names(named_parameters()); }

std::vector<Tensor> Module::buffers() const { return without_names(named_buffers()); }

Named<Module*> Module::named_children() {
  Named<Module*> list;
  for (const Child& child : children_) list.emplace_back(child.name, child.module.get());
  return list;
}

Named<const Module*> Module::named_children() const {
  Named<const Module*> list;
  for (const Child& child : children_) list.emplace_back(child.name, child.module.get());
  return list;
}

Named<Module*> Module::named_modules() {
  Named<Module*> list;
  list_modules(*this, "", list);
  return list;
}

Named<const Module*> Module::named_modules() const {
  Named<const Module*> list;
  list_modules(*this, "", list);
  return list;
}

std::string Module::type_name() const { return detail::name_of(typeid(*this)); }

std::string Module::path() const {
  if (parent_ == nullptr) return "";
  const auto is_this = [&](const Child& child) { return child.module.get() == this; };
  return path_to(parent_->path(), std::ranges::find_if(parent_->children_, is_this)->name);
}

void Module::throw_is_not(const std::type_info& type) const {
  fail("the module \"{}\" is a {}, not a {}", path(), type_name(), detail::name_of(type));
}

void Module::train(bool training) {
  training_ = training;
  for (const Child& child : children_) child.module->train(training);
}

// NOLINTNEXTLINE(readability-make-member-function-const)
void Module::set_requires_grad(bool requires_grad) {
  for (const Tensor& parameter : parameters()) parameter.set_requires_grad(requires_grad);
}

void Module::zero_grad() {
  for (const Entry& entry : entries_) {
    if (entry.kind != Kind::Parameter || !entry.tensor.defined()) continue;
    entry.tensor.set_grad({});
    entry.tensor.impl().has_trainer = true;  // Whoever clears gradients also applies them.
  }
  for (const Child& child : children_) child.module->zero_grad();
}

// NOLINTNEXTLINE(readability-make-member-function-const)
void Module::to(DType dtype) {
  check(is_floating(dtype), "{}: cannot convert to {}, which is not a floating-point type",
        type_name(), dtype);
  for (const auto& [name, tensor] : Tree::tensors(*this)) {
    if (is_floating(tensor.dtype()) && tensor.dtype() != dtype) convert(tensor, dtype);
  }
}

StateDict Module::state_dict() const {
  for (const auto& [path, module] : named_modules()) {
    const std::type_info* omitted = module->usage_->unregistered;
    if (omitted == nullptr) continue;
    // Not an error, which would lose the rest of a trained model too.
    log_message(LogLevel::Warning,
                "{} uses a {} that it has not registered, so its state leaves that out",
                module->type_name(), detail::name_of(*omitted));
  }
  return Tree::state(*this);
}

// NOLINTNEXTLINE(readability-make-member-function-const)
IncompatibleKeys Module::load_state_dict(const StateDict& state, const LoadOptions& options) {
  return detail::load(type_name(), Tree::state(*this), state, options);
}

}  // namespace spool::nn
