#include "support/reference.hpp"

namespace spool::test {

Ref::Ref(const Tensor& x) : shape(x.shape()) {
  for_each_index(shape, [&](const Index& index) {
    int64_t offset = 0;
    for (int64_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * x.strides()[axis];
    values.push_back(visit_dtype(x.dtype(), [&]<class T> {
      if constexpr (std::is_convertible_v<T, double>) {
        return static_cast<double>(x.array().data<T>()[offset]);
      } else {
        return Tensor(x.array().view({}, {}, offset)).item<double>();
      }
    }));
  });
}

int64_t Ref::offset(const Index& index) const {
  const int64_t extra = index.size() - shape.size();
  int64_t offset = 0;
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : index[extra + axis]);
  }
  return offset;
}

void for_each_index(const Shape& shape, const std::function<void(const Index&)>& visit) {
  Index index = Dims::filled(shape.size(), 0);
  for (int64_t left = shape.product(); left > 0; --left) {
    visit(index);
    for (int64_t axis = shape.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
      index[axis] = 0;
    }
  }
}

Ref generate(const Shape& shape, const std::function<double(const Index&)>& element) {
  Ref result;
  result.shape = shape;
  for_each_index(shape, [&](const Index& index) { result.values.push_back(element(index)); });
  return result;
}

Ref elementwise(const Refs& inputs, const std::function<double(const std::vector<double>&)>& f) {
  Shape shape;
  for (const Ref& input : inputs) {
    while (shape.size() < input.shape.size()) shape = shape.inserted(0, 1);
    for (int64_t back = 1; back <= input.shape.size(); ++back) {
      int64_t& size = shape[shape.size() - back];
      if (size == 1) size = input.shape[input.shape.size() - back];
    }
  }
  std::vector<double> arguments(inputs.size());
  return generate(shape, [&](const Index& index) {
    for (std::size_t i = 0; i < inputs.size(); ++i) arguments[i] = inputs[i][index];
    return f(arguments);
  });
}

Ref reduce_over(const Ref& x, const Dims& axes, bool keepdim,
                const std::function<double(const std::vector<double>&)>& f) {
  Shape kept = x.shape;
  Shape squeezed;
  for (int64_t axis = 0; axis < kept.size(); ++axis) {
    if (axes.contains(axis)) {
      kept[axis] = 1;
    } else {
      squeezed.push_back(kept[axis]);
    }
  }
  Ref result(kept);
  std::vector<std::vector<double>> groups(result.values.size());
  for_each_index(x.shape,
                 [&](const Index& index) { groups[result.offset(index)].push_back(x[index]); });
  for (std::size_t i = 0; i < groups.size(); ++i) result.values[i] = f(groups[i]);
  if (!keepdim) result.shape = squeezed;
  return result;
}

}  // namespace spool::test
