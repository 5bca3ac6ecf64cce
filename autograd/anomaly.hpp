#pragma once

#include <optional>
#include <spool/autograd/observer.hpp>

namespace spool {

/// Until the end of the scope, the first op on this thread that gives a NaN, forward or backward,
/// throws an Error that names it. Every tensor is read once more, so it is for debugging.
class DetectAnomaly final : public Observer {
 public:
  /// Starts looking. Keep the guard in a variable.
  [[nodiscard]] DetectAnomaly() = default;

  void before(const OpCall& call) override;
  void after(const OpCall& call, const Tensors& results) override;

 private:
  // Mutable, so that the guard can be declared const like NoGrad.
  mutable std::optional<std::size_t> input_with_nan_;
};

}  // namespace spool
