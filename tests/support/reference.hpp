#pragma once

// Naive float64 arithmetic that shares nothing with the library, for expected values.

#include <functional>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool::test {

using Index = Dims;

/// Row-major doubles.
struct Ref {
  Ref() = default;
  explicit Ref(const Shape& shape, double value = 0)
      : shape(shape), values(shape.product(), value) {}
  /// Reads `x` element by element through its strides.
  explicit Ref(const Tensor& x);

  /// The element at `index`, broadcasting as NumPy does.
  double& operator[](const Index& index) { return values[offset(index)]; }
  double operator[](const Index& index) const { return values[offset(index)]; }
  int64_t offset(const Index& index) const;

  Shape shape;
  std::vector<double> values;
};
using Refs = std::vector<Ref>;

/// Calls `visit` with each index of `shape`, in row-major order.
void for_each_index(const Shape& shape, const std::function<void(const Index&)>& visit);

/// The array whose element at each index is `element(index)`.
Ref generate(const Shape& shape, const std::function<double(const Index&)>& element);

/// `f` of each set of matching elements of the broadcast `inputs`.
Ref elementwise(const Refs& inputs, const std::function<double(const std::vector<double>&)>& f);

/// `f` of the values along `axes`, in row-major order, for each position on the other axes.
Ref reduce_over(const Ref& x, const Dims& axes, bool keepdim,
                const std::function<double(const std::vector<double>&)>& f);

}  // namespace spool::test
