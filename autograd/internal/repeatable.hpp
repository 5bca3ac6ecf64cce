#pragma once

#include <spool/autograd/function.hpp>

namespace spool {

/// An op, such as GELU or layer norm, whose output follows in one cheap pass from what it saves
/// anyway. A costly op after it can save those tensors in place of that output, which then takes no
/// memory between forward and backward.
class Repeatable : public Function {
 public:
  using Function::Function;

  /// Whether that holds for this use of the op.
  virtual bool can_repeat() const = 0;
  /// Whether that takes the tensor that forward saved at this position.
  virtual bool is_ingredient(std::size_t /*position*/) const { return true; }
  /// The output once more, bit for bit, from those tensors. Any after the first are parameters.
  virtual Array repeat(const Tensors& ingredients) const = 0;

  /// In `node`'s forward, after its last save(): if its first input, `x`, can be computed again and
  /// is large enough to matter, saves what that takes and returns true.
  static bool save_ingredients(Function& node, const Tensor& x);
  /// In `node`'s backward: that input, from the tensors that it saved from position `first` on.
  static Tensor first_input(Function& node, std::size_t first);
};

}  // namespace spool
