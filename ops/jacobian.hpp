#pragma once

// Whole derivatives of a function of real tensors at a point. The inputs need not require a
// gradient, and no leaf's grad() changes. What a result does not depend on gets zeros.

#include <functional>
#include <spool/autograd/gradcheck.hpp>

namespace spool {

/// Options of jacobian(), hessian() and jvp().
struct DerivativeOptions {
  bool create_graph = false;  ///< Record the computation, so that it can be differentiated in turn.
};

/// What jvp() gives.
struct JvpResult {
  Tensor output;   ///< f(inputs).
  Tensor product;  ///< Its derivative in the given direction, in its shape.
};

/// For each input, the derivatives of `f`, in the output's shape followed by that input's. It takes
/// one backward pass per element of the output.
std::vector<Tensor> jacobian(const TensorFunction& f, const std::vector<Tensor>& inputs,
                             const DerivativeOptions& options = {});

/// The second derivatives of `f`, which gives one element. Block [i][j] has input i's shape
/// followed by input j's.
std::vector<std::vector<Tensor>> hessian(const TensorFunction& f, const std::vector<Tensor>& inputs,
                                         const DerivativeOptions& options = {});

/// The Jacobian times `tangents`, one per input and shaped like it, in two backward passes. `f`'s
/// ops must have second derivatives.
JvpResult jvp(const TensorFunction& f, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& tangents, const DerivativeOptions& options = {});

/// A function of one tensor. Those that take it are templates only so that `{x}` means a list.
using UnaryTensorFunction = std::function<Tensor(const Tensor&)>;

namespace detail {
TensorFunction of_first(const UnaryTensorFunction& f);
}  // namespace detail

/// jacobian() for one input.
template <std::same_as<Tensor> Input>
Tensor jacobian(const UnaryTensorFunction& f, const Input& x,
                const DerivativeOptions& options = {}) {
  return jacobian(detail::of_first(f), {x}, options)[0];
}

/// hessian() for one input.
template <std::same_as<Tensor> Input>
Tensor hessian(const UnaryTensorFunction& f, const Input& x,
               const DerivativeOptions& options = {}) {
  return hessian(detail::of_first(f), {x}, options)[0][0];
}

/// jvp() for one input.
template <std::same_as<Tensor> Input>
JvpResult jvp(const UnaryTensorFunction& f, const Input& x, const Tensor& tangent,
              const DerivativeOptions& options = {}) {
  return jvp(detail::of_first(f), {x}, {tangent}, options);
}

}  // namespace spool
