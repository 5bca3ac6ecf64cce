#pragma once

namespace spool {

/// Whether ops on this thread are being recorded for backward.
bool is_grad_enabled();

/// Turns recording on or off on this thread, until the end of the scope.
class GradMode {
 public:
  /// PyTorch's set_grad_enabled(). Keep the guard in a variable.
  [[nodiscard]] explicit GradMode(bool enabled);
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode();

 private:
  bool was_enabled_;
};

/// Stops recording on this thread until the end of the scope, for evaluation and weight updates.
struct NoGrad : GradMode {
  /// Keep the guard in a variable: `const NoGrad no_grad;`.
  [[nodiscard]] NoGrad() : GradMode(false) {}
};

}  // namespace spool
