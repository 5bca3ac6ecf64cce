#include <optional>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/strays.hpp>
#include <spool/nn/internal/tree.hpp>
#include <spool/nn/sequential.hpp>
#include <spool/ops/activation.hpp>

namespace spool::nn {
namespace detail {
namespace {

thread_local const Call* innermost = nullptr;

// The last model on this thread whose children were called while it was not. That is all there is
// to see of a forward() that is run without operator().
thread_local struct {
  std::weak_ptr<Usage> usage;
  const std::type_info* type = nullptr;
} bare_model;

// If the outermost call is to have its graph searched for stray layers, where that graph starts.
thread_local std::optional<int64_t> vetting_from;

// An error that already says where it happened.
struct PlacedError : Error {
  using Error::Error;
};

// Such a module has no members of the user's.
bool is_container(const Module& module) {
  return typeid(module) == typeid(Sequential) || dynamic_cast<const Container*>(&module) != nullptr;
}

}  // namespace

Call::Call(Module& module) : module_(module), outer_(innermost), is_plain_(!module.has_hooks()) {
  const bool is_child = outer_ != nullptr && module.parent_ == &outer_->module_;
  if (!is_child && module.training_) look_for_owner();
  if (outer_ == nullptr) {
    const bool vets = module.training_ && !module.usage_->is_vetted && is_grad_enabled();
    vetting_from = vets ? std::optional(tape_position()) : std::nullopt;
    is_plain_ = is_plain_ && !vets;
  }
  innermost = this;
}

Call::~Call() { innermost = outer_; }

void Call::look_for_owner() {
  const Module& root = Tree::root(module_);
  const Module* caller = outer_ == nullptr ? nullptr : &outer_->module_;
  for (const Call* call = outer_; call != nullptr; call = call->outer_) {
    if (&Tree::root(call->module_) == &root) return;
  }
  if (caller != nullptr && !caller->training_ && module_.depends_on_mode()) {
    fail("uses a {} that is not registered, and so was not reached by eval(). {}",
         module_.type_name(), kHowToRegister);
  }
  if (!is_grad_enabled()) return;

  std::shared_ptr<Usage> owner;
  if (&root == &module_) root.usage_->was_called.store(true, std::memory_order_relaxed);
  if (caller != nullptr) {
    owner = caller->usage_;
  } else if (&root != &module_) {
    if (!root.usage_->was_called && !is_container(root)) bare_model = {root.usage_, &typeid(root)};
    return;
  } else {
    owner = bare_model.usage.lock();
    if (owner == nullptr || owner->was_called || owner->serial > root.usage_->serial) return;
  }

  const std::vector<Tensor> parameters = unfrozen_parameters(module_);
  if (!parameters.empty() && lack_trainer(parameters)) {
    owner_ = caller != nullptr ? &typeid(*caller) : bare_model.type;
    is_plain_ = false;
  } else if (caller != nullptr && owner->serial < root.usage_->serial &&
             !module_.parameters().empty()) {
    owner->unregistered = &typeid(module_);
  }
}

// Both walk a copy of the list, since a hook may remove itself.
void Call::before(const Tensors& inputs) const {
  for (const auto& hook : std::vector(module_.hooks_)) {
    if (hook->before && hook->module != nullptr) hook->before(module_, inputs);
  }
}

void Call::after(const Tensors& inputs, Tensors& outputs) const {
  const std::size_t count = outputs.size();
  for (const auto& hook : std::vector(module_.hooks_)) {
    if (hook->after && hook->module != nullptr) hook->after(module_, inputs, outputs);
    check(outputs.size() == count, "a forward hook turned {} outputs into {}", count,
          outputs.size());
  }
  if (owner_ != nullptr) refuse_gradients(outputs, module_, *owner_);
  if (outer_ != nullptr || !vetting_from) return;

  bool is_vetted = true;
  for (const Module* stray : find_strays(Tree::root(module_), *vetting_from, inputs, outputs)) {
    if (lack_trainer(unfrozen_parameters(*stray))) {
      if (std::exchange(is_vetted, false)) refuse_gradients(outputs, *stray, typeid(module_));
    } else if (module_.usage_->serial < Tree::root(*stray).usage_->serial) {
      const std::type_info* none = nullptr;
      module_.usage_->unregistered.compare_exchange_strong(none, &typeid(*stray));
    }
  }
  module_.usage_->is_vetted = is_vetted;
}

void Call::rethrow(const Error& error) const {
  if (typeid(error) != typeid(Error)) throw;
  const std::string path = module_.path();
  const std::string type = module_.type_name();
  throw PlacedError(path.empty() ? format_message("{}: {}", type, error.what())
                                 : format_message("{} ({}): {}", path, type, error.what()));
}

}  // namespace detail

HookHandle Module::register_forward_pre_hook(ForwardPreHook hook) {
  hooks_.push_back(std::make_shared<detail::Hook>(detail::Hook{this, std::move(hook), {}}));
  return HookHandle(hooks_.back());
}

HookHandle Module::register_forward_hook(ForwardHook hook) {
  hooks_.push_back(std::make_shared<detail::Hook>(detail::Hook{this, {}, std::move(hook)}));
  return HookHandle(hooks_.back());
}

void HookHandle::remove() {
  const std::shared_ptr<detail::Hook> hook = hook_.lock();
  if (hook == nullptr || hook->module == nullptr) return;
  std::erase(std::exchange(hook->module, nullptr)->hooks_, hook);
}

Tensor Layer::operator()(const Tensor& x) {
  return call([&] { return forward(x); }, x);
}

Tensor Layer::forward_with_relu(const Tensor& x) { return relu(forward(x)); }

}  // namespace spool::nn
