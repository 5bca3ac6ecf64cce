#include <spool/autograd/internal/repeatable.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>

namespace spool {

bool Repeatable::save_ingredients(Function& node, const Tensor& x) {
  constexpr int64_t kFewestElements = 32768;
  // A checkpoint drops what is saved anyway, and its second run must save the same.
  if (!node.is_recorded() || x.numel() < kFewestElements || is_checkpointing()) return false;
  auto* source = dynamic_cast<Repeatable*>(node.inputs_[0].edge.node.get());
  if (source == nullptr || !source->can_repeat() || !x.array().is_as_computed()) return false;

  const Tape::Lock lock(*source);
  if (source->released_ || source->segment_ != nullptr) return false;
  for (const Saved& saved : source->saved_) {
    if (saved.tensor.defined() && saved.tensor.array().version() != saved.version) return false;
  }
  for (const Saved& saved : source->saved_) node.saved_.push_back({saved.tensor, saved.version});
  return true;
}

Tensor Repeatable::first_input(Function& node, std::size_t first) {
  Tensors ingredients;
  for (std::size_t i = first; i < node.saved_.size(); ++i) {
    ingredients.push_back(node.saved_constant(i));
  }
  const Edge& edge = node.inputs_[0].edge;
  return TensorImpl::make(static_cast<const Repeatable&>(*edge.node).repeat(ingredients), edge);
}

}  // namespace spool
