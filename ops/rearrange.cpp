#include <spool/kernels/copy.hpp>
#include <spool/kernels/triangle.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

struct Flip final : Rearrangement {
  explicit Flip(const Dims& axes) : Rearrangement("flip"), axes(axes) {}
  Tensors forward(const Tensors& in) override {
    Array x = in[0].array();
    const Array out = Array::empty_like(x);
    for (const int64_t axis : axes) x = x.sliced(axis, x.size(axis) - 1, x.size(axis), -1);
    kernels::copy(out, x);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override { return {apply<Flip>(grads, axes)}; }
  Attributes attributes() const override { return {{"dims", axes}}; }

  Dims axes;
};

struct Triangle final : Function {
  Triangle(bool upper, int64_t diagonal)
      : Function(upper ? "triu" : "tril"), upper(upper), diagonal(diagonal) {}
  Tensors forward(const Tensors& in) override {
    check(in[0].dim() >= 2, "{}: shape {} holds no matrix", name(), in[0].shape());
    const Array x = kernels::contiguous(in[0].array());
    const Array out = in[0].is_contiguous() ? Array::empty(x.shape(), x.dtype()) : x;
    if (out.numel() > 0) kernels::copy_triangle(out, x, diagonal, upper);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<Triangle>(grads, upper, diagonal)};
  }
  Attributes attributes() const override { return {{"diagonal", diagonal}}; }

  bool upper;
  int64_t diagonal;
};

// `x` with each axis repeated as often as `counts` says: as a whole, or position by position.
Tensor repeated(std::string_view op, const Tensor& x, const Dims& counts, bool as_whole) {
  // Each repeated axis gets a broadcast one beside it. Leaving out axes of size one makes room.
  std::vector<int64_t> once;
  std::vector<int64_t> copies;
  const auto add_axis = [&](int64_t from, int64_t to) {
    if (to == 1) return;
    once.push_back(from);
    copies.push_back(to);
  };
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    check(counts[axis] >= 0, "{}: the count {} is negative", op, counts[axis]);
    check(!__builtin_mul_overflow(x.size(axis), counts[axis], &shape[axis]),
          "{}: {} times {} elements are too many", op, counts[axis], x.size(axis));
    add_axis(1, as_whole ? counts[axis] : 1);
    add_axis(x.size(axis), x.size(axis));
    add_axis(1, as_whole ? 1 : counts[axis]);
  }
  if (once.size() <= kMaxRank) {
    return reshape(clone(broadcast_to(reshape(contiguous(x), once), copies)), shape);
  }

  // There is no room, so the axes take turns, with the others merged.
  Tensor result = x;
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (counts[axis] == 1) continue;
    const Shape parts{shape.slice(0, axis).product(), x.size(axis),
                      x.shape().slice(axis + 1, x.dim()).product()};
    result = repeated(op, reshape(result, parts), {1, counts[axis], 1}, as_whole);
  }
  return reshape(result, shape);
}

}  // namespace

Tensor flip(const Tensor& x, const Ints& dims) {
  const Dims axes = normalize_axes("flip", dims, std::max<int64_t>(x.dim(), 1));
  return apply<Flip>({x}, x.dim() == 0 ? Dims() : axes);
}

Tensor roll(const Tensor& x, const Ints& shifts, const Ints& dims) {
  if (dims.empty() && shifts.size() == 1) return reshape(roll(flatten(x), shifts, 0), x.shape());
  check(shifts.size() == dims.size() && !dims.empty(), "roll: shifts {} do not match axes {}",
        shifts, dims);
  Tensor result = x;
  for (int64_t i = 0; i < dims.size(); ++i) {
    const int64_t dim = normalize_axis("roll", dims[i], x.dim());
    const int64_t size = x.size(dim);
    if (size > 0 && shifts[i] / size != 0) {
      // Ops reduce a shift of whole turns, so that a trace sees what it was.
      result = index_select(result, dim, (arange(size) - tensor(shifts[i]) % size) % size);
      continue;
    }
    const int64_t wrapped = size == 0 ? 0 : (shifts[i] % size + size) % size;
    const std::vector<Tensor> parts = split(result, {size - wrapped, wrapped}, dim);
    result = concat({parts[1], parts[0]}, dim);
  }
  return result;
}

Tensor tile(const Tensor& x, const Ints& reps) {
  const int64_t rank = std::max(x.dim(), reps.size());
  const auto extended = [rank](const Dims& dims) {
    return Dims::filled(rank - dims.size(), 1).joined(dims);
  };
  return repeated("tile", reshape(x, extended(x.shape())), extended(reps), true);
}

Tensor repeat_interleave(const Tensor& x, int64_t repeats, std::optional<int64_t> dim) {
  if (!dim) return repeat_interleave(flatten(x), repeats, 0);
  const int64_t axis = normalize_axis("repeat_interleave", *dim, x.dim());
  return repeated("repeat_interleave", x, Dims::filled(x.dim(), 1).replaced(axis, repeats), false);
}

Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<int64_t> dim) {
  constexpr std::string_view kOp = "repeat_interleave";
  if (!dim) return repeat_interleave(flatten(x), repeats, 0);
  const int64_t axis = normalize_axis(kOp, *dim, x.dim());
  check(is_integer(repeats.dtype()), "{}: counts must be integers, not {}", kOp, repeats.dtype());
  check(repeats.dim() <= 1 && (repeats.numel() == 1 || repeats.numel() == x.size(axis)),
        "{}: the counts {} are neither one number nor one for each position on axis {} of {}", kOp,
        repeats.shape(), axis, x.shape());
  if (repeats.numel() == 1) return repeat_interleave(x, repeats.item<int64_t>(), axis);

  const std::vector<int64_t> counts = repeats.to_vector<int64_t>();
  int64_t total = 0;
  for (const int64_t count : counts) {
    check(count >= 0, "{}: the count {} is negative", kOp, count);
    check(!__builtin_add_overflow(total, count, &total), "{}: the counts are too large", kOp);
  }
  const Tensor index = empty({total}, DType::Int64);
  auto* next = index.data<int64_t>();
  for (int64_t i = 0; i < std::ssize(counts); ++i) next = std::fill_n(next, counts[i], i);
  return gather_along(kOp, x, axis, index);
}

Tensor tril(const Tensor& x, int64_t diagonal) { return apply<Triangle>({x}, false, diagonal); }
Tensor triu(const Tensor& x, int64_t diagonal) { return apply<Triangle>({x}, true, diagonal); }

}  // namespace spool
