#include <spool/autograd/internal/partial_view.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Reshape final : Rearrangement {
  explicit Reshape(const Shape& shape) : Rearrangement("reshape"), shape(shape) {}
  Tensors forward(const Tensors& in) override {
    if (auto view = in[0].array().reshaped(shape)) return {Tensor(*std::move(view))};
    return {Tensor(kernels::contiguous(in[0].array()).view(shape, contiguous_strides(shape)))};
  }
  Tensors backward(const Tensors& grads) override { return {reshape(grads[0], input_shape(0))}; }
  Attributes attributes() const override { return {{"shape", shape}}; }

  Shape shape;
};

struct Permute final : Rearrangement {
  explicit Permute(const Dims& order) : Rearrangement("permute"), order(order) {}
  Tensors forward(const Tensors& in) override { return {Tensor(in[0].array().permuted(order))}; }
  Tensors backward(const Tensors& grads) override {
    Dims inverse = order;
    for (int64_t i = 0; i < order.size(); ++i) inverse[order[i]] = i;
    return {permute(grads[0], inverse)};
  }
  Attributes attributes() const override { return {{"dims", order}}; }

  Dims order;
};

struct BroadcastTo final : Rearrangement {
  explicit BroadcastTo(const Shape& shape) : Rearrangement("broadcast_to"), shape(shape) {}
  Tensors forward(const Tensors& in) override {
    return {Tensor(in[0].array().broadcast_to(shape))};
  }
  Tensors backward(const Tensors& grads) override { return {sum_to(grads[0], input_shape(0))}; }
  Attributes attributes() const override { return {{"shape", shape}}; }

  Shape shape;
};

// A view of some of the input's elements. `Part` says which, for any array of the input's shape.
template <class Part>
struct View final : PartialView {
  explicit View(const Part& part) : PartialView(Part::kName), part(part) {}
  Array part_of(const Array& whole) const override { return part.of(whole); }
  Tensors backward(const Tensors& grads) override {
    if (total_so_far.defined()) {
      Tensor(part_of(total_so_far.array())) += grads[0];
      return {std::exchange(total_so_far, {})};
    }
    const Tensor whole = zeros(input_shape(0), input_dtype(0));
    copy(apply<View>({whole}, part), grads[0]);
    return {whole};
  }
  Attributes attributes() const override { return part.attributes(); }

  Part part;
};

struct Range {
  static constexpr std::string_view kName = "slice";
  Array of(const Array& x) const { return x.sliced(dim, start, count, step); }
  Attributes attributes() const {
    return {{"dim", dim},
            {"start", start},
            {"count", count},
            {"step", step},
            {"is_clamped", int64_t{is_clamped}}};
  }

  int64_t dim, start, count, step;
  bool is_clamped;  // Whether an argument went beyond the axis, and not so far as to mean its end.
};

struct Position {
  static constexpr std::string_view kName = "select";
  Array of(const Array& x) const { return x.selected(dim, index); }
  Attributes attributes() const { return {{"dim", dim}, {"index", index}}; }

  int64_t dim, index;
};

struct Diagonal {
  static constexpr std::string_view kName = "diagonal";
  Array of(const Array& x) const {
    const int64_t shift = std::clamp(offset, -x.size(dim1), x.size(dim2));
    const int64_t row = std::max<int64_t>(-shift, 0);
    const int64_t col = std::max<int64_t>(shift, 0);
    const auto ending_in = [&](const Dims& dims, int64_t last) {
      return dims.erased(std::max(dim1, dim2)).erased(std::min(dim1, dim2)).joined({last});
    };
    return x.view(ending_in(x.shape(), std::min(x.size(dim1) - row, x.size(dim2) - col)),
                  ending_in(x.strides(), x.stride(dim1) + x.stride(dim2)),
                  row * x.stride(dim1) + col * x.stride(dim2));
  }
  Attributes attributes() const { return {{"offset", offset}, {"dim1", dim1}, {"dim2", dim2}}; }

  int64_t offset, dim1, dim2;
};

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  Shape resolved = shape;
  int64_t* unknown = std::ranges::find(resolved, -1);
  if (unknown != resolved.end()) *unknown = 1;
  check(std::ranges::all_of(resolved, [](int64_t size) { return size >= 0; }),
        "reshape: shape {} may have one -1 and no other negative size", shape);
  check_shape(resolved);
  if (unknown != resolved.end()) {
    check(resolved.product() > 0, "reshape: the -1 in {} could be any size", shape);
    *unknown = x.numel() / resolved.product();
  }
  check(resolved.product() == x.numel(), "reshape: cannot turn {}, with {} elements, into {}",
        x.shape(), x.numel(), shape);
  return apply<Reshape>({x}, resolved);
}

Tensor flatten(const Tensor& x, int64_t start_dim, int64_t end_dim) {
  const Shape shape = x.dim() == 0 ? Shape{1} : x.shape();
  const int64_t first = normalize_axis("flatten", start_dim, shape.size());
  const int64_t last = normalize_axis("flatten", end_dim, shape.size());
  check(first <= last, "flatten: axis {} comes after axis {}", start_dim, end_dim);
  return reshape(x, shape.slice(0, first)
                        .joined({shape.slice(first, last + 1).product()})
                        .joined(shape.slice(last + 1, shape.size())));
}

Tensor squeeze(const Tensor& x, const Ints& dims) {
  const Dims axes = normalize_axes("squeeze", dims, std::max<int64_t>(x.dim(), 1));
  Shape shape;
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (x.size(axis) != 1 || !(axes.empty() || axes.contains(axis))) shape.push_back(x.size(axis));
  }
  return reshape(x, shape);
}

Tensor unsqueeze(const Tensor& x, int64_t dim) {
  return reshape(x, x.shape().inserted(normalize_axis("unsqueeze", dim, x.dim() + 1), 1));
}

Tensor permute(const Tensor& x, const Dims& dims) {
  check(dims.size() == x.dim(), "permute: {} is not an order of the axes of {}", dims, x.shape());
  return apply<Permute>({x}, normalize_axes("permute", dims, x.dim()));
}

Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1) {
  Dims order = Dims::iota(x.dim());
  const int64_t rank = std::max<int64_t>(x.dim(), 1);
  std::swap(order[normalize_axis("transpose", dim0, rank)],
            order[normalize_axis("transpose", dim1, rank)]);
  return apply<Permute>({x}, order);
}

Tensor transpose(const Tensor& x) {
  Dims order = Dims::iota(x.dim());
  std::ranges::reverse(order);
  return apply<Permute>({x}, order);
}

Tensor movedim(const Tensor& x, const Ints& source, const Ints& destination) {
  check(source.size() == destination.size(), "movedim: {} and {} differ in length", source,
        destination);
  const Dims from = normalize_axes("movedim", source, x.dim());
  const Dims to = normalize_axes("movedim", destination, x.dim());
  Dims order = Dims::filled(x.dim(), -1);
  for (int64_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (!from.contains(axis)) *std::ranges::find(order, -1) = axis;
  }
  return apply<Permute>({x}, order);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  check_shape(shape);
  check(broadcasts_to(x.shape(), shape), "broadcast_to: {} does not broadcast to {}", x.shape(),
        shape);
  return apply<BroadcastTo>({x}, shape);
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& tensors, std::string_view indexing) {
  check(!tensors.empty(), "meshgrid: the list of tensors is empty");
  check(indexing == "ij" || indexing == "xy", R"(meshgrid: indexing is "{}", not "ij" or "xy")",
        indexing);
  Shape shape;
  for (const Tensor& x : tensors) {
    check(x.dim() <= 1, "meshgrid: needs vectors or scalars, not {}", x.shape());
    check_same_dtype("meshgrid", tensors[0], x);
    shape.push_back(x.numel());
  }
  std::vector<Tensor> grids;
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    const Shape line = Dims::filled(shape.size(), 1).replaced(axis, shape[axis]);
    const Tensor grid = broadcast_to(reshape(tensors[axis], line), shape);
    grids.push_back(indexing == "xy" && shape.size() > 1 ? transpose(grid, 0, 1) : grid);
  }
  return grids;
}

Tensor slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step) {
  dim = normalize_axis("slice", dim, x.dim());
  check(step != 0, "slice: the step is zero");
  const int64_t size = x.size(dim);
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto bound = [&](std::optional<int64_t> given, int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : otherwise;
  };
  const int64_t first = bound(start, step > 0 ? lowest : highest);
  const int64_t distance = bound(end, step > 0 ? highest : lowest) - first;
  const bool any = step > 0 ? distance > 0 : distance < 0;
  const int64_t count = any ? (distance - (step > 0 ? 1 : -1)) / step + 1 : 0;
  const auto is_beyond = [size](int64_t given) {
    return (given < -size || given > size) && given > -INT32_MAX && given < INT32_MAX;
  };
  const bool is_clamped =
      is_beyond(start.value_or(0)) || is_beyond(end.value_or(0)) || is_beyond(step);
  return apply<View<Range>>({x}, Range{dim, first, count, step, is_clamped});
}

Tensor select(const Tensor& x, int64_t dim, int64_t index) {
  dim = normalize_axis("select", dim, x.dim());
  const int64_t size = x.size(dim);
  check(index >= -size && index < size,
        "select: index {} is out of range [{}, {}) on axis {} of {}", index, -size, size, dim,
        x.shape());
  return apply<View<Position>>({x}, Position{dim, index < 0 ? index + size : index});
}

Tensor diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  const Dims axes = normalize_axes("diagonal", {dim1, dim2}, x.dim());
  return apply<View<Diagonal>>({x}, Diagonal{offset, axes[0], axes[1]});
}

Tensor Tensor::operator[](int64_t index) const { return select(*this, 0, index); }

}  // namespace spool
