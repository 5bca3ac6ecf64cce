#include <spool/kernels/copy.hpp>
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

int64_t checked_product(std::string_view op, int64_t size, int64_t count) {
  check(count >= 0, "{}: the count {} is negative", op, count);
  int64_t product = 0;
  check(!__builtin_mul_overflow(size, count, &product), "{}: {} times {} elements are too many", op,
        count, size);
  return product;
}

// `x` with axis `dim` repeated `count` times, as a whole or position by position.
Tensor repeated(std::string_view op, const Tensor& x, int64_t dim, int64_t count, bool as_whole) {
  const Shape& shape = x.shape();
  const Shape result = shape.replaced(dim, checked_product(op, shape[dim], count));
  // Merging the other axes makes room for one more, whatever the rank.
  const Shape merged{shape.slice(0, dim).product(), shape[dim],
                     shape.slice(dim + 1, shape.size()).product()};
  const int64_t added = as_whole ? 1 : 2;
  const Tensor copies =
      broadcast_to(reshape(x, merged.inserted(added, 1)), merged.inserted(added, count));
  return reshape(clone(copies), result);
}

Tensor triangle(std::string_view op, const Tensor& x, int64_t diagonal, bool upper) {
  check(x.dim() >= 2, "{}: shape {} holds no matrix", op, x.shape());
  check(x.dtype() != DType::String, "{}: is not defined for string", op);
  const int64_t rows = x.size(-2);
  const int64_t cols = x.size(-1);
  const int64_t edge = std::clamp(diagonal, -rows - 1, cols + 1) + (upper ? 0 : 1);
  const Tensor kept = empty({rows, cols}, DType::Bool);
  for (int64_t row = 0; row < rows; ++row) {
    bool* line = kept.data<bool>() + row * cols;
    bool* middle = std::fill_n(line, std::clamp<int64_t>(row + edge, 0, cols), !upper);
    std::fill(middle, line + cols, upper);
  }
  return where(kept, x, false);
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
    const int64_t wrapped = size == 0 ? 0 : (shifts[i] % size + size) % size;
    const std::vector<Tensor> parts = split(result, {size - wrapped, wrapped}, dim);
    result = concat({parts[1], parts[0]}, dim);
  }
  return result;
}

Tensor tile(const Tensor& x, const Ints& reps) {
  const int64_t rank = std::max(x.dim(), reps.size());
  const Tensor whole = reshape(x, Dims::filled(rank - x.dim(), 1).joined(x.shape()));
  Tensor result = whole;
  for (int64_t i = reps.size() - 1; i >= 0; --i) {
    if (reps[i] != 1) result = repeated("tile", result, rank - reps.size() + i, reps[i], true);
  }
  return result.is_same(whole) ? clone(whole) : result;
}

Tensor repeat_interleave(const Tensor& x, int64_t repeats, std::optional<int64_t> dim) {
  if (!dim) return repeat_interleave(flatten(x), repeats, 0);
  const int64_t axis = normalize_axis("repeat_interleave", *dim, x.dim());
  return repeated("repeat_interleave", x, axis, repeats, false);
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

Tensor tril(const Tensor& x, int64_t diagonal) { return triangle("tril", x, diagonal, false); }
Tensor triu(const Tensor& x, int64_t diagonal) { return triangle("triu", x, diagonal, true); }

}  // namespace spool
