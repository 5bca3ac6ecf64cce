#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

// Copies the indices only if one is negative, and so counts from the end.
Tensor wrapped(const Tensor& index, int64_t size) {
  return index.numel() > 0 && min(index).item<int64_t>() < 0 ? from_start(index, size) : index;
}

Kernel map_gather(Setup& node) {
  return [axis = node.integer("axis", 0), is_stored = node.stored[1].defined()](In in) {
    const Tensor& x = in[0];
    if (is_stored && in[1].dim() == 0) return select(x, axis, in[1].item<int64_t>());
    const Tensor index = wrapped(in[1], x.size(axis));
    if (axis == 0 && x.dim() == 2 && is_floating(x.dtype())) return embedding(index, x);
    const Tensor picked = index_select(x, axis, index);
    return index.dim() == 0 ? squeeze(picked, axis) : picked;
  };
}

Kernel map_gather_elements(Setup& node) {
  return [axis = node.integer("axis", 0)](In in) {
    return gather(in[0], axis, wrapped(in[1], in[0].size(axis)));
  };
}

// One index tensor for each of the first `batch_axes`, and for each coordinate in `indices`.
Subscripts coordinates(const Tensor& indices, int64_t batch_axes) {
  check(batch_axes >= 0 && batch_axes < indices.dim(), "the indices {} have too few axes",
        indices.shape());
  std::vector<Subscript> items;
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    const Shape along_axis = Dims::filled(indices.dim() - 1, 1).replaced(axis, -1);
    items.emplace_back(reshape(arange(indices.size(axis)), along_axis));
  }
  for (const Tensor& coordinate : unstack(indices, -1)) items.emplace_back(coordinate);
  return items;
}

Kernel map_gather_nd(Setup& node) {
  return [batch_axes = node.integer("batch_dims", 0)](In in) -> Tensor {
    return in[0][coordinates(in[1], batch_axes)];
  };
}

bool adds(Setup& node) { return node.choice("reduction", {"none", "add"}) == 1; }

Kernel map_scatter_elements(Setup& node) {
  return [op = adds(node) ? scatter_add : scatter, axis = node.integer("axis", 0)](In in) {
    return op(in[0], axis, wrapped(in[1], in[0].size(axis)), in[2]);
  };
}

Kernel map_scatter_nd(Setup& node) {
  return [adding = adds(node)](In in) {
    const Tensor& x = in[0];
    const Tensor rows = reshape(arange(x.numel()), x.shape())[coordinates(in[1], 0)];
    check(rows.shape() == in[2].shape(), "the updates are {}, but the indices pick {}",
          in[2].shape(), rows.shape());
    return reshape((adding ? scatter_add : scatter)(flatten(x), 0, flatten(rows), flatten(in[2])),
                   x.shape());
  };
}

Kernel map_compress(Setup& node) {
  return [axis = node.find<int64_t>("axis")](In in) {
    return index_select(axis ? in[0] : flatten(in[0]), axis.value_or(0), flatten(nonzero(in[1])));
  };
}

Kernel map_reverse_sequence(Setup& node) {
  const Dims axes{node.integer("time_axis", 0), node.integer("batch_axis", 1)};
  return [axes](In in) -> Tensor {
    const Tensor x = movedim(in[0], axes, {0, 1});
    const Tensor time = unsqueeze(arange(x.size(0)), 1);
    const Tensor source = where(time < in[1], in[1] - 1 - time, time);
    return movedim(x[source, arange(x.size(1))], {0, 1}, axes);
  };
}

constexpr Operator kOperators[] = {
    {"Compress", "XS", map_compress},
    {"Gather", "XS", map_gather},
    {"GatherElements", "XS", map_gather_elements},
    {"GatherND", "XS", map_gather_nd},
    {"NonZero", "S",
     [](Setup&) -> Kernel { return [](In in) { return transpose(nonzero(in[0])); }; }},
    {"ReverseSequence", "XS", map_reverse_sequence},
    {"Scatter", "XSX", map_scatter_elements},
    {"ScatterElements", "XSX", map_scatter_elements},
    {"ScatterND", "XSX", map_scatter_nd},
};

}  // namespace

Operators index_operators() { return kOperators; }

}  // namespace spool::io::onnx
