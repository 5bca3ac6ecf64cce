#pragma once

#include <spool/autograd/function.hpp>

namespace spool {

/// What the copies of a Tensor share.
struct TensorImpl {
  explicit TensorImpl(Array&& elements) : array(std::move(elements)) {}

  Array array;
  Edge edge;
  /// While a leaf is frozen, its node waits here with its hooks and the graphs that lead to it.
  Edge frozen;
  /// For a view, the tensor that owns the storage. A write through the view changes its history.
  Tensor base;
  /// How many recorded writes this tensor has had. A view holds its base's count as of its own
  /// making: when they differ, the view's edge no longer describes its elements.
  int64_t rewrites = 0;
  /// Whether this view is no more than a part of its base, so that it can follow such a write. One
  /// that was taken under NoGrad or by a custom op has gradients of another meaning.
  bool is_plain_view = false;
  /// Whether a module has known it as a parameter that requires a gradient.
  bool was_trainable = false;
  /// Whether somebody has taken on the training of this parameter, as an optimizer does.
  bool has_trainer = false;

  /// Whether `tensor` has no copies.
  static bool is_only_handle(const Tensor& tensor) { return tensor.impl_.use_count() == 1; }
  /// Whether nobody else can see `tensor`'s elements, so that its buffer may be taken over.
  static bool is_sole_owner(const Tensor& tensor);
  /// Brings a view up to date with recorded writes to its base, and says whether that was possible.
  static bool catch_up(const Tensor& tensor);
  /// The edge that gradients for `tensor` follow. Throws, naming `op`, if it cannot catch up.
  static const Edge& current_edge(std::string_view op, const Tensor& tensor);
  /// Refers to `tensor` without keeping it alive.
  static std::weak_ptr<const TensorImpl> watch(const Tensor& tensor) { return tensor.impl_; }
  /// A new handle on `array` with the history `edge`.
  static Tensor make(Array array, Edge edge);
};

/// The node of a tensor that collects gradients. It comes before every op that uses the tensor.
class Leaf final : public Function {
 public:
  explicit Leaf(const Array& array);

  /// The leaf at the end of `edge`, or null if an op or nothing is there.
  static Leaf* at(const Edge& edge) { return dynamic_cast<Leaf*>(edge.node.get()); }

  Tensors forward(const Tensors& inputs) override { return inputs; }
  Tensors backward(const Tensors& grads) override;

  Tensor grad;
  /// For a parameter, something by which its module recognises it.
  std::weak_ptr<const void> owner;

 private:
  Strides strides_;  // The gradient is laid out like its tensor, so optimizers walk both as one.
};

}  // namespace spool
