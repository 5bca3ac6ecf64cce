#pragma once

#include <spool/autograd/function.hpp>

namespace spool {

/// An op whose output views some of its one input's elements, each once.
class PartialView : public Function {
 public:
  using Function::Function;

  /// Those elements of any array that has the input's shape.
  virtual Array part_of(const Array& whole) const = 0;

  Tensors forward(const Tensors& in) final { return {Tensor(part_of(in[0].array()))}; }
  bool takes_strings() const final { return true; }

  /// Before backward, the pass moves here what the input's gradient adds up to so far, if it may be
  /// changed. Backward then adds to its part of that and returns it, rather than make a whole new
  /// tensor. This keeps a loop over `x[i]` linear in time.
  Tensor total_so_far;
};

}  // namespace spool
