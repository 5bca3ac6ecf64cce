#include <atomic>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/positions.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

// The shape of what `index` picks from an array of `shape`.
Shape picked_shape(const Shape& shape, int64_t dim, const Array& index) {
  return index.dim() == 1 ? shape.replaced(dim, index.size(0)) : index.shape();
}

// `index` as the kernels take it: with `rank` axes, of which a vector runs along `dim`.
Array aligned(const Array& index, int64_t dim, int64_t rank) {
  if (index.dim() != 1) return index;
  return index.view(Dims::filled(rank, 1).replaced(dim, index.size(0)),
                    Dims::filled(rank, 0).replaced(dim, index.stride(0)));
}

struct Gather final : Rearrangement {
  Gather(std::string_view name, int64_t dim) : Rearrangement(name), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    const Array& index = in[1].array();
    const Array out = empty_in_layout_of(x, picked_shape(x.shape(), dim, index), x.dtype());
    kernels::gather(out, x, dim, aligned(index, dim, x.dim()));
    save(in[1]);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor nothing = broadcast_zeros(input_shape(0), input_dtype(0));
    return {scatter_along("scatter_add", nothing, dim, saved(0), grads[0], Collision::Add)};
  }
  Attributes attributes() const override { return {{"dim", dim}}; }

  int64_t dim;
};

struct Scatter final : Rearrangement {
  Scatter(std::string_view name, int64_t dim, Collision collision)
      : Rearrangement(name), dim(dim), collision(collision) {}
  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    const DType dtype = collision == Collision::Add ? kernels::compute_type(x.dtype()) : x.dtype();
    // Many values are worth a transposition, so that they land near each other.
    const bool is_crowded = 4 * in[2].numel() >= x.numel();
    const Array out =
        is_crowded ? empty_in_layout_of(x, x.shape(), dtype) : Array::empty_like(x, dtype);
    kernels::copy(out, x);
    scatter_into(out, dim, in[1].array(), kernels::with_dtype(in[2].array(), dtype), collision);
    save(in[1]);
    return {Tensor(kernels::with_dtype(out, x.dtype()))};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor& grad = grads[0];
    const Tensor index = saved(0);
    if (collision == Collision::Replace && needs_grad(2) && !is_grad_enabled()) {
      const Array rest = kernels::clone(grad.array());
      const Array taken =
          Array::empty(picked_shape(rest.shape(), dim, index.array()), rest.dtype());
      kernels::take_back(taken, rest, dim, aligned(index.array(), dim, rest.dim()));
      return {Tensor(rest), Tensor(), sum_to(Tensor(taken), input_shape(2))};
    }
    Tensors result{grad, Tensor(), Tensor()};
    if (collision == Collision::Replace && needs_grad(0)) {
      result[0] = scatter_along(name(), grad, dim, index, zeros({}, grad.dtype()), collision);
    }
    if (!needs_grad(2)) return result;
    Tensor picked = gather_along("gather", grad, dim, index);
    if (collision == Collision::Replace) picked = where(survivors(index, grad.shape()), picked, 0);
    result[2] = sum_to(picked, input_shape(2));
    return result;
  }
  Attributes attributes() const override { return {{"dim", dim}}; }

  // Which values no later one replaced. Only they reach the output, and have a gradient.
  Tensor survivors(const Tensor& index, const Shape& shape) const {
    const Array places = aligned(index.array(), dim, shape.size());
    const Array turns = aligned(arange(places.size(dim)).array(), dim, shape.size());
    const Array last = Array::empty(places.shape().replaced(dim, shape[dim]), DType::Int64);
    const Array winners = Array::empty(places.shape(), DType::Int64);
    kernels::scatter(last, dim, places, turns.broadcast_to(places.shape()), Collision::Replace);
    kernels::gather(winners, last, dim, places);
    return Tensor(winners) == Tensor(turns);
  }

  int64_t dim;
  Collision collision;
};

// `x` with each repeated element once.
Array without_repeats(Array x) {
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (x.stride(axis) == 0 && x.size(axis) > 1) x = x.sliced(axis, 0, 1);
  }
  return x;
}

// Throws unless the int64 `index` lies in [least, size). Says whether any of it is negative.
bool check_range(std::string_view op, const Array& index, int64_t size, int64_t least) {
  const Array dense = index.is_dense() ? index : kernels::contiguous(without_repeats(index));
  const std::span values(dense.data<int64_t>(), dense.numel());
  std::atomic<bool> is_plain = true;
  parallel_evenly(dense.numel(), 1, [&](int64_t begin, int64_t end) {
    if (!kernels::all_below(values.subspan(begin, end - begin), size)) is_plain = false;
  });
  if (is_plain) return false;
  for (const int64_t value : values) {
    check(value >= least && value < size, "{}: index {} is out of range [{}, {})", op, value, least,
          size);
  }
  return true;
}

Tensor as_int64(std::string_view op, const Tensor& index) {
  check(is_integer(index.dtype()), "{}: indices must be integers, not {}", op, index.dtype());
  return cast(index, DType::Int64);
}

}  // namespace

Tensor checked_index(std::string_view op, const Tensor& index, int64_t size) {
  Tensor wide = as_int64(op, index);
  check_range(op, wide.array(), size, 0);
  return wide;
}

Tensor flat_index(std::string_view op, const std::vector<Tensor>& indices, const Shape& shape,
                  bool from_end) {
  Tensor flat;
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    Tensor index = as_int64(op, indices[axis]);
    if (check_range(op, index.array(), size, from_end ? -size : 0)) {
      index = where(index < 0, index + size, index);
    }
    if (axis > 0) broadcast_shapes(op, flat.shape(), index.shape());
    flat = axis > 0 ? flat * size + index : index;
  }
  return flat;
}

Tensor gather_along(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  return apply<Gather>({x, index}, op, dim);
}

Tensor scatter_along(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index,
                     const Tensor& values, Collision collision) {
  check(collision == Collision::Replace || x.dtype() != DType::String,
        "{}: is not defined for string", op);
  return apply<Scatter>({x, index, values}, op, dim, collision);
}

void scatter_into(const Array& x, int64_t dim, const Array& index, const Array& values,
                  Collision collision) {
  kernels::scatter(x, dim, aligned(index, dim, x.dim()),
                   values.broadcast_to(picked_shape(x.shape(), dim, index)), collision);
}

Tensor broadcast_zeros(const Shape& shape, DType dtype) {
  return broadcast_to(zeros({}, dtype), shape);
}

void check_index_shape(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  bool fits = index.dim() == x.dim();
  for (int64_t axis = 0; fits && axis < x.dim(); ++axis) {
    fits = axis == dim || index.size(axis) <= x.size(axis);
  }
  check(fits, "{}: the index {} must have the rank of {}, and be no larger outside axis {}", op,
        index.shape(), x.shape(), dim);
}

}  // namespace spool
