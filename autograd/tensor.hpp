#pragma once

#include <initializer_list>
#include <memory>
#include <spool/core/array.hpp>
#include <spool/core/small_vector.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace spool {

class Function;
class Indexed;
class Operand;
class Subscripts;
struct TensorImpl;

/// Options of Tensor::backward.
struct BackwardOptions {
  bool retain_graph = false;  ///< Keep the saved tensors, so that backward can run again.
};

/// An array of numbers that remembers how it was computed. A Tensor is a handle: copies share the
/// elements and the gradient, and clone() makes a separate tensor. Ops are free functions.
class Tensor {
 public:
  /// An undefined tensor, as for an absent bias or gradient.
  Tensor() = default;
  /// A tensor without history on `array`'s elements.
  explicit Tensor(Array array);
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  /// Assigning to a variable makes it refer to `other`.
  Tensor& operator=(const Tensor& other) & = default;
  Tensor& operator=(Tensor&& other) & noexcept = default;
  /// Assigning to a temporary, as in `x[i] = value`, writes its elements.
  void operator=(const Operand& value) &&;  // NOLINT(misc-unconventional-assign-operator)

  /// False for a default-constructed tensor.
  bool defined() const { return impl_ != nullptr; }
  /// The elements, to read; data() gives them to write. Throws for an undefined tensor, as do the
  /// accessors below.
  const Array& array() const;
  /// The type of the elements.
  DType dtype() const { return array().dtype(); }
  /// The size of each axis.
  const Shape& shape() const { return array().shape(); }
  /// The distance, in elements, between neighbours along each axis.
  const Strides& strides() const { return array().strides(); }
  /// The number of axes.
  int64_t dim() const { return array().dim(); }
  /// The number of elements.
  int64_t numel() const { return array().numel(); }
  /// The size of `axis`, which may count from the end.
  int64_t size(int64_t axis) const;
  /// Whether the elements lie in row-major order without gaps.
  bool is_contiguous() const { return array().is_contiguous(); }
  /// Whether both are handles to one tensor.
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }

  /// The only element, converted to T.
  template <class T = double>
  T item() const {
    T value{};
    read(only_element(), &value, dtype_of<T>);
    return value;
  }
  /// The element at one index per axis, converted to T. Indices may count from the end.
  template <class T, class... Indices>
  T at(Indices... indices) const {
    T value{};
    read(element({static_cast<int64_t>(indices)...}), &value, dtype_of<T>);
    return value;
  }
  /// All elements in row-major order, converted to T.
  template <class T>
  std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {  // std::vector<bool> holds no array of bool.
      const auto flags = std::make_unique<bool[]>(numel());
      read(array(), flags.get(), DType::Bool);
      return {flags.get(), flags.get() + numel()};
    } else {
      std::vector<T> values(numel());
      read(array(), values.data(), dtype_of<T>);
      return values;
    }
  }
  /// The elements themselves. Throws unless the tensor is contiguous and T is its element type.
  /// Autograd does not see writes through the pointer.
  template <class T>
  T* data() const {
    return static_cast<T*>(checked_data(dtype_of<T>));
  }

  /// A view of position `index` of the first axis. The index may count from the end.
  Tensor operator[](int64_t index) const;
  /// These would silently convert to an integer.
  template <class T>
    requires std::is_floating_point_v<T> || std::is_same_v<T, bool>
  Tensor operator[](T index) const = delete;
  /// NumPy's indexing, to read or to assign: `x[mask]`, `x[Slice(1, 3), Ellipsis, rows]`. See
  /// ops/subscript.hpp.
  Indexed operator[](const Subscripts& subscripts) const;
  template <class Self, class... Items>
    requires(sizeof...(Items) > 1)
  auto operator[](this Self&& self, const Items&... items) {
    return std::forward<Self>(self)[{items...}];
  }

  /// Whether gradients flow to or through this tensor. False for an undefined one.
  bool requires_grad() const;
  /// Makes this tensor a leaf that collects gradients, or stops that and drops its gradient.
  Tensor set_requires_grad(bool requires_grad = true) const;
  /// Whether the tensor was made by the user rather than by a recorded op.
  bool is_leaf() const;
  /// The gradient collected in this leaf; undefined before the first backward.
  Tensor grad() const;
  /// Replaces this leaf's gradient. An undefined tensor clears it.
  void set_grad(const Tensor& gradient) const;

  /// Adds the gradient of this one-element tensor to every leaf that it depends on.
  void backward(const BackwardOptions& options = {}) const;
  /// The same for a tensor of any shape, given the `gradient` of the result with respect to it.
  void backward(const Tensor& gradient, const BackwardOptions& options = {}) const;

  /// The tape's side of the tensor, for Spool's own use.
  TensorImpl& impl() const;

 private:
  static void read(const Array& from, void* to, DType dtype);
  const Array& only_element() const;
  Array element(const Dims& index) const;
  void* checked_data(DType wanted) const;

  friend struct TensorImpl;
  std::shared_ptr<TensorImpl> impl_;
};

/// The inputs, outputs or gradients of an op.
using Tensors = SmallVector<Tensor, 4>;

/// A tensor or a plain number, for ops that take either. A number adapts to the tensor's dtype:
/// `2.5 * x` is float32 when `x` is.
class Operand : public Tensor {
 public:
  /// A number or a string becomes a tensor without axes.
  Operand(Tensor tensor) : Tensor(std::move(tensor)) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : Operand(Number{}, widen(number)) {}
  Operand(Complex64 number) : Operand(Number{}, number) {}
  Operand(std::string text) : Operand(Number{}, std::move(text)) {}
  Operand(const char* text) : Operand(std::string(text)) {}

  /// Whether it was made from a number or a string rather than from a tensor.
  bool is_number() const { return is_number_; }

 private:
  struct Number {};

  template <class T>
  Operand(Number /*tag*/, T number) : Tensor(Array::empty({}, dtype_of<T>)), is_number_(true) {
    *array().template data<T>() = std::move(number);
  }
  template <class T>
  static auto widen(T number) {
    using Integer = std::conditional_t<std::is_same_v<T, bool>, bool, int64_t>;
    return static_cast<std::conditional_t<std::is_floating_point_v<T>, double, Integer>>(number);
  }

  bool is_number_ = false;
};

}  // namespace spool
