#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

Tensor converted(std::string_view op, const Tensor& value, DType dtype) {
  check_convertible(op, value.dtype(), dtype);
  return cast(value, dtype);
}

// The part of `src` that `index` covers.
Tensor covered(std::string_view op, Tensor src, const Tensor& index) {
  if (src.dim() == 0) return src;
  check(src.dim() == index.dim() &&
            std::ranges::equal(src.shape(), index.shape(), std::greater_equal()),
        "{}: the source {} does not cover the index {}", op, src.shape(), index.shape());
  for (int64_t axis = 0; axis < src.dim(); ++axis) {
    if (src.size(axis) > index.size(axis)) src = slice(src, axis, 0, index.size(axis));
  }
  return src;
}

Tensor scatter_elements(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index,
                        const Operand& src, Collision collision) {
  const Tensor target = at_least_vector(x);
  const Tensor places = at_least_vector(index);
  dim = normalize_axis(op, dim, target.dim());
  check_index_shape(op, target, dim, places);
  if (!src.is_number()) check_same_dtype(op, x, src);
  const Tensor result =
      scatter_along(op, target, dim, checked_index(op, places, target.size(dim)),
                    converted(op, covered(op, src, places), x.dtype()), collision);
  return x.dim() == 0 ? reshape(result, {}) : result;
}

// Zeros with `count` rows, plus each slice of `x` in the row that `rows` gives for it.
Tensor summed_rows(std::string_view op, const Tensor& x, const Tensor& rows, int64_t count) {
  check(x.dtype() != DType::String, "{}: is not defined for string", op);
  const Shape row = x.shape().slice(rows.dim(), x.dim());
  return scatter_along(op, broadcast_zeros(row.inserted(0, count), x.dtype()), 0, flatten(rows),
                       reshape(x, row.inserted(0, rows.numel())), Collision::Add);
}

void check_result_shape(std::string_view op, const Shape& shape) {
  check(!shape.empty() && std::ranges::min(shape) >= 0,
        "{}: the shape needs an axis, and no negative size", op);
  check_shape(shape);
}

}  // namespace

Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src) {
  return scatter_elements("scatter", x, dim, index, src, Collision::Replace);
}

Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src) {
  return scatter_elements("scatter_add", x, dim, index, src, Collision::Add);
}

Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  dim = normalize_axis("index_add", dim, x.dim());
  check(index.dim() <= 1 && source.shape() == x.shape().replaced(dim, index.numel()),
        "index_add: the source {} is not one slice along axis {} of {} for each index in {}",
        source.shape(), dim, x.shape(), index.shape());
  check_same_dtype("index_add", x, source);
  const Tensor rows = checked_index("index_add", at_least_vector(index), x.size(dim));
  return scatter_along("index_add", x, dim, rows, source, Collision::Add);
}

Tensor scatter_nd(const Tensor& indices, const Tensor& updates, const Shape& shape) {
  const std::string call = format_message("scatter_nd of indices {} and updates {} into {}",
                                          indices.shape(), updates.shape(), shape);
  check(indices.dim() > 0 && updates.dim() > 0, "{}: indices and updates need an axis", call);
  check_result_shape(call, shape);
  const Tensor coordinates = indices.dim() == 1 ? unsqueeze(indices, 1) : indices;
  const int64_t depth = coordinates.size(-1);
  check(depth > 0 && depth <= shape.size(), "{}: cannot address {} axes", call, depth);
  const Shape addressed = shape.slice(0, depth);
  const Tensor rows = flat_index(call, unstack(coordinates, -1), addressed, false);
  const Shape expected = rows.shape().joined(shape.slice(depth, shape.size()));
  check(updates.shape() == expected, "{}: the updates must have shape {}", call, expected);
  return reshape(summed_rows("scatter_nd", updates, rows, addressed.product()), shape);
}

Tensor sparse_to_dense(const Tensor& indices, const Operand& values, const Shape& shape,
                       const Operand& default_value) {
  constexpr std::string_view kOp = "sparse_to_dense";
  check_result_shape(kOp, shape);
  const Tensor coordinates = indices.dim() < 2 ? reshape(indices, {indices.numel(), 1}) : indices;
  check(coordinates.dim() == 2 && coordinates.size(1) == shape.size(),
        "{}: the indices {} are not a list of coordinates in {}", kOp, indices.shape(), shape);
  check(values.dim() == 0 || values.shape() == Shape{coordinates.size(0)},
        "{}: the values {} are neither one number nor one for each of {} indices", kOp,
        values.shape(), coordinates.size(0));
  check_one_number(kOp, default_value);
  const DType dtype = result_type(values, default_value);
  const Tensor background = broadcast_to(converted(kOp, default_value, dtype), {shape.product()});
  const Tensor places = flat_index(kOp, unstack(coordinates, 1), shape, false);
  return reshape(
      scatter_along(kOp, background, 0, places, converted(kOp, values, dtype), Collision::Replace),
      shape);
}

Tensor unsorted_segment_sum(const Tensor& x, const Tensor& segment_ids, int64_t num_segments) {
  constexpr std::string_view kOp = "unsorted_segment_sum";
  check(
      segment_ids.dim() <= x.dim() && segment_ids.shape() == x.shape().slice(0, segment_ids.dim()),
      "{}: the ids {} do not match the first axes of {}", kOp, segment_ids.shape(), x.shape());
  check(num_segments >= 0, "{}: the number of segments, {}, is negative", kOp, num_segments);
  check(is_integer(segment_ids.dtype()), "{}: ids must be integers, not {}", kOp,
        segment_ids.dtype());
  check_shape({num_segments});
  const Tensor ids = cast(segment_ids, DType::Int64);
  const int64_t largest = ids.numel() > 0 ? max(ids).item<int64_t>() : -1;
  check(largest < num_segments, "{}: id {} is out of range [0, {})", kOp, largest, num_segments);
  // Dropped slices go to an extra row.
  const Tensor sums = summed_rows(kOp, x, where(ids < 0, num_segments, ids), num_segments + 1);
  return slice(sums, 0, 0, num_segments);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  check(mask.dtype() == DType::Bool, "masked_fill: the mask is {}, not bool", mask.dtype());
  check_fill_value("masked_fill", value, x.dtype());
  check(x.dtype() != DType::String, "masked_fill: is not defined for string");
  broadcast_shapes("masked_fill", x.shape(), mask.shape());
  return where(mask, converted("masked_fill", value, x.dtype()), x);
}

}  // namespace spool
