#include <spool/autograd/internal/repeatable.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {

bool Repeatable::save_ingredients(Function& node, const Tensor& x) {
  constexpr int64_t kFewestElements = 32768;
  // A checkpoint drops what is saved anyway, and its second run must save the same.
  if (!node.is_recorded() || x.numel() < kFewestElements || is_checkpointing()) return false;
  auto* source = dynamic_cast<Repeatable*>(node.inputs_[0].edge.node.get());
  if (source == nullptr || !source->can_repeat()) return false;
  if (x.array().version() != 0 || x.array().is_exposed()) return false;

  const Tape::Lock lock(*source);
  if (source->released_ || source->segment_ != nullptr) return false;
  SmallVector<const Saved*, 4> ingredients;
  for (std::size_t i = 0; i < source->saved_.size(); ++i) {
    if (!source->is_ingredient(i)) continue;
    const Saved& saved = source->saved_[i];
    ingredients.push_back(&saved);
    if (saved.input < 0) continue;
    const Array& input = saved.tensor.array();
    if (input.version() != saved.version || input.is_exposed()) return false;
  }
  for (const Saved* saved : ingredients) {
    // Parameters are small, and an optimizer may step them before this node's backward.
    const bool is_parameter = saved->input > 0;
    node.saved_.push_back(is_parameter ? Saved{Tensor(kernels::clone(saved->tensor.array()))}
                                       : Saved{saved->tensor, saved->version});
  }
  return true;
}

Tensor Repeatable::first_input(Function& node, std::size_t first) {
  const Edge& edge = node.inputs_[0].edge;
  check(node.saved_[first].tensor.array().version() == node.saved_[first].version,
        "{}: the input of the {} before it, which backward needs, was changed in place after "
        "forward; call backward first, or change a clone()",
        node.name(), edge.node->name());
  Tensors ingredients;
  for (std::size_t i = first; i < node.saved_.size(); ++i)
    ingredients.push_back(node.saved_[i].tensor);
  return TensorImpl::make(static_cast<const Repeatable&>(*edge.node).repeat(ingredients), edge);
}

}  // namespace spool
