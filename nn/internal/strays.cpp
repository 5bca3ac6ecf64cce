#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/nn/internal/strays.hpp>
#include <spool/nn/internal/tree.hpp>
#include <unordered_set>

namespace spool::nn::detail {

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

}  // namespace spool::nn::detail
