#pragma once

#include <functional>
#include <spool/nn/containers.hpp>

namespace spool::nn {

/// A function as a layer. What it captures is not registered, so it should hold no parameters.
class Lambda : public Layer {
 public:
  /// A Sequential makes one from any function that it is given.
  explicit Lambda(std::function<Tensor(const Tensor&)> function);
  Tensor forward(const Tensor& x) override { return function_(x); }

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  std::function<Tensor(const Tensor&)> function_;
};

/// A function from a tensor to a tensor, other than a module.
template <class T>
concept TensorFunction =
    !std::derived_from<T, Module> && std::is_invocable_r_v<Tensor, T&, const Tensor&>;

/// What a Sequential takes.
template <class T>
concept LayerOrFunction = std::derived_from<T, Layer> || TensorFunction<T>;

/// Layers that run one after the other, named "0", "1" and so on. Neighbours are fused where that
/// is faster and gives the same results but for rounding, unless they have hooks.
class Sequential : public Layer {
 public:
  Sequential() = default;
  /// A lone Sequential as the argument is moved, not nested; push_back() nests it.
  template <LayerOrFunction... Layers>
    requires(sizeof...(Layers) > 1 || (!std::same_as<Layers, Sequential> && ...))
  explicit(sizeof...(Layers) < 2) Sequential(Layers... layers) {
    (push_back(std::move(layers)), ...);
  }

  /// Appends `layer` under `name`, and returns it.
  template <std::derived_from<Layer> L>
  L& push_back(std::string name, L layer) {
    L& added = child(std::move(name), std::move(layer));
    layers_.push_back(&added);
    return added;
  }
  /// The same for a function.
  template <TensorFunction F>
  Lambda& push_back(std::string name, F function) {
    return push_back(std::move(name), Lambda(std::move(function)));
  }
  /// The same, named after its position.
  template <LayerOrFunction L>
  auto& push_back(L layer) {
    return push_back(std::to_string(size()), std::move(layer));
  }

  /// The number of layers.
  int64_t size() const { return std::ssize(layers_); }
  /// The layer at `index`, which may count from the end.
  Layer& operator[](int64_t index) const;
  /// The same as an L. Throws if it is something else.
  template <std::derived_from<Layer> L>
  L& at(int64_t index) const {
    return (*this)[index].as<L>();
  }
  /// The layers, in order.
  detail::Iterator<Layer> begin() const { return {layers_.data()}; }
  detail::Iterator<Layer> end() const { return {layers_.data() + size()}; }

  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  friend class Residual;
  using Flat = SmallVector<Layer*, 32>;

  void append_to(Flat& flat) const;
  Tensor run(const Tensor& x, const Tensor& addend, bool ends_in_relu);
  /// (*this)(x) + addend, and then perhaps a ReLU.
  Tensor forward_and_add(const Tensor& x, const Tensor& addend, bool ends_in_relu);

  std::vector<Module*> layers_;
};

}  // namespace spool::nn
