#pragma once

#include <functional>
#include <spool/data/dataset.hpp>
#include <type_traits>

namespace spool::data {

/// Whether several threads may call a function at once. Drawing from default_generator() is safe.
enum class ThreadSafe : bool { No, Yes };

/// Changes a sample. Any function from Sample to Sample converts to one, and so does any from
/// Tensor to Tensor, which changes the input. It must not write to the tensors that it is given.
class Transform {
 public:
  /// Changes nothing.
  Transform() = default;
  /// Unless `function` is declared thread-safe, a loader does not prefetch by default.
  template <class F>
    requires(!std::is_same_v<F, Transform> && std::is_invocable_r_v<Sample, F&, const Sample&>)
  Transform(F function, ThreadSafe safety = ThreadSafe::No)
      : function_(std::move(function)), safety_(safety) {}
  /// The same for a function of the input alone. The target passes through.
  template <class F>
    requires(!std::is_invocable_v<F&, const Sample&> &&
             std::is_invocable_r_v<Tensor, F&, const Tensor&>)
  Transform(F function, ThreadSafe safety = ThreadSafe::No)
      : function_([function = std::move(function)](const Sample& sample) mutable {
          return Sample{function(sample.input), sample.target};
        }),
        safety_(safety) {}

  /// Applies the function, if there is one.
  Sample operator()(const Sample& sample) const { return function_ ? function_(sample) : sample; }
  /// Changes an input that has no target.
  Tensor operator()(const Tensor& input) const { return (*this)(Sample{input}).input; }

  /// Whether there is a function.
  explicit operator bool() const { return function_ != nullptr; }
  /// Whether several workers may call it at once.
  bool is_thread_safe() const { return safety_ == ThreadSafe::Yes; }

 private:
  std::function<Sample(const Sample&)> function_;
  ThreadSafe safety_ = ThreadSafe::Yes;
};

}  // namespace spool::data
