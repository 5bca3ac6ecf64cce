#pragma once

#include <spool/kernels/optimizer.hpp>
#include <vector>

namespace spool::optim {

/// Gathers elementwise updates, and runs them as one kernel. A thread has one at a time.
class UpdatePass {
 public:
  UpdatePass();

  /// Plans a step of `parameter` by `rule`. `grad` is dense and has the parameter's dtype. Each
  /// `state` is null, or laid out as by Array::empty_like in the parameter's compute type.
  void add(const kernels::UpdateRule& rule, const Array& parameter, const Array& grad,
           const std::array<void*, 3>& state = {});
  /// Takes the steps. All that was added must still be alive.
  void run();

 private:
  /// A dense float copy, for a parameter with gaps or of 16 bits.
  struct StandIn {
    Array original;
    Array parameter;
    Array grad;
  };

  std::vector<StandIn> stand_ins_;
};

}  // namespace spool::optim
