#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/strays.hpp>
#include <spool/nn/internal/tree.hpp>
#include <unordered_set>

namespace spool::nn::detail {
namespace {

// The name of the node that follows a stray which has already been noticed.
constexpr std::string_view kStrayGuard = "unregistered_layer";

// Passes an unregistered layer's output on, and refuses its gradient. Only then is it certain that
// the layer is meant to learn: the output may yet be detached, or an optimizer made.
struct RefuseGradient final : Function {
  RefuseGradient(std::vector<Tensor> parameters, const std::type_info& layer,
                 const std::type_info& owner)
      : Function(kStrayGuard), parameters(std::move(parameters)), layer(layer), owner(owner) {}
  Tensors forward(const Tensors& inputs) override { return inputs; }
  Tensors backward(const Tensors& grads) override {
    if (!lack_trainer(parameters)) return grads;
    fail(
        "{} uses a {} that is not registered, and so would be neither trained nor saved. {}. If it "
        "is meant to stay as it is, call set_requires_grad(false) or eval() on it",
        name_of(owner), name_of(layer), kHowToRegister);
  }

  std::vector<Tensor> parameters;
  const std::type_info& layer;
  const std::type_info& owner;
};

}  // namespace

int64_t tape_position() {
  const Tensor marker = Tape::as_constant(Tensor(Array::empty({}, DType::Float32)));
  return Tape::position(*marker.impl().edge.node);
}

std::vector<const Module*> find_strays(const Module& model, int64_t start, const Tensors& inputs,
                                       const Tensors& outputs) {
  const auto node_of = [](const Tensor& x) {
    return x.defined() ? x.impl().edge.node.get() : nullptr;
  };
  std::unordered_set<const Function*> seen{nullptr};
  for (const Tensor& parameter : model.parameters()) seen.insert(node_of(parameter));
  for (const Tensor& input : inputs) seen.insert(node_of(input));

  std::vector<const Module*> strays;
  std::vector<Function*> unvisited;
  std::ranges::transform(outputs, std::back_inserter(unvisited), node_of);
  while (!unvisited.empty()) {
    Function* node = unvisited.back();
    unvisited.pop_back();
    if (!seen.insert(node).second) continue;
    if (const auto* leaf = dynamic_cast<const Leaf*>(node)) {
      const auto usage = std::static_pointer_cast<const Usage>(leaf->owner.lock());
      if (usage != nullptr && usage->module->is_training()) strays.push_back(usage->module);
    } else if (Tape::position(*node) > start && node->name() != kStrayGuard) {
      for (const auto& input : Tape::inputs(*node)) unvisited.push_back(input.edge.node.get());
    }
  }
  return strays;
}

std::vector<Tensor> unfrozen_parameters(const Module& module) {
  std::vector<Tensor> parameters = module.parameters();
  std::erase_if(parameters, [](const Tensor& each) { return !each.requires_grad(); });
  return parameters;
}

bool lack_trainer(const std::vector<Tensor>& parameters) {
  return std::ranges::all_of(parameters, [](const Tensor& each) {
    return each.requires_grad() && !each.impl().has_trainer;
  });
}

void refuse_gradients(Tensors& outputs, const Module& layer, const std::type_info& owner) {
  for (Tensor& output : outputs) {
    if (!output.requires_grad()) continue;
    output = apply<RefuseGradient>({output}, unfrozen_parameters(layer), typeid(layer), owner);
  }
}

}  // namespace spool::nn::detail
