#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/fold.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/plane.hpp>
#include <utility>

namespace spool::kernels {
namespace {

// Cuts an [outer, length, inner] array into blocks, and so its length into parts. Folding each
// block gives [outer, parts, inner], which is one level of the tree.
class Blocks {
 public:
  struct Place {
    int64_t result;  // Of the block's first result, in [outer, parts, inner].
    int64_t line;    // The same in [outer, inner].
    int64_t start;   // Of the block, along the length.
  };

  // The blocks hold elements of the dtype `compute`.
  Blocks(const Array& x, DType compute)
      : x_(x),
        compute_(compute),
        each_row_(x.size(2) == 1),
        buffered_(x.dtype() != compute_ || x.stride(each_row_ ? 1 : 2) != 1),
        part_(each_row_ ? 4096 : 64),
        width_(each_row_   ? part_ / std::clamp<int64_t>(x.size(1), 1, part_)
               : buffered_ ? 128
                           : kWidestBlock) {}

  int64_t parts() const { return std::max<int64_t>(1, ceil_div(x_.size(1), part_)); }
  Array empty_level(DType dtype) const {
    return Array::empty({x_.size(0), parts(), x_.size(2)}, dtype);
  }

  void for_each(FunctionRef<void(const FoldBlock&, const Place&)> visit) const {
    // The lines that a block takes side by side are those of the inner axis if there is one.
    const int64_t across = each_row_ ? 0 : 2;
    const int64_t strips = ceil_div(x_.size(across), width_);
    const int64_t size = std::min(x_.size(1), part_) * std::min(x_.size(across), width_);
    const int64_t count = (each_row_ ? 1 : x_.size(0)) * parts() * strips;
    const int64_t parts = this->parts();
    parallel_evenly(count, size / 2 + 32, [&](int64_t begin, int64_t end) {
      const Scratch<std::byte> buffer(buffered_ ? size * size_of(compute_) : 0);
      for (int64_t i = begin; i < end; ++i) {
        if (each_row_) {
          visit_block(visit, buffer.data(), i / parts * width_, i % parts, 0, parts);
        } else {
          visit_block(visit, buffer.data(), i / strips / parts, i / strips % parts,
                      i % strips * width_, parts);
        }
      }
    });
  }

 private:
  void visit_block(FunctionRef<void(const FoldBlock&, const Place&)> visit, void* buffer,
                   int64_t outer, int64_t part, int64_t inner, int64_t parts) const {
    const int64_t start = part * part_;
    const int64_t length = std::min(part_, x_.size(1) - start);
    const int64_t rows = each_row_ ? std::min(width_, x_.size(0) - outer) : length;
    const int64_t cols = each_row_ ? length : std::min(width_, x_.size(2) - inner);
    const int64_t first =
        length == 0 ? 0 : outer * x_.stride(0) + start * x_.stride(1) + inner * x_.stride(2);
    const int64_t row_axis = each_row_ ? 0 : 1;
    Plane from{x_.data() + first * size_of(x_.dtype()), x_.dtype(),
               length == 0 ? 0 : x_.stride(row_axis), x_.stride(row_axis + 1)};
    if (buffered_ && length > 0) {
      const Plane converted{buffer, compute_, cols, 1};
      copy_plane(converted, std::exchange(from, converted), rows, cols);
    }
    visit({from.data, rows, cols, from.row_stride, each_row_},
          {(outer * parts + part) * x_.size(2) + inner, outer * x_.size(2) + inner, start});
  }

  const Array& x_;
  DType compute_;
  bool each_row_;
  bool buffered_;
  int64_t part_;
  int64_t width_;
};

// The fold that combines the results of `fold`.
Fold next_level(Fold fold) { return fold == Fold::SumOfSquares ? Fold::Sum : fold; }

// Folds [outer, length, inner] to [outer, 1, inner].
Array fold_middle(Fold fold, const Array& x) {
  const auto [outer, length, inner] = std::array{x.size(0), x.size(1), x.size(2)};
  // Narrow rows would leave most lanes idle, so many are taken side by side as one.
  constexpr int64_t kTogether = 64;
  if (inner > 1 && inner < 32 && length >= 16 * kTogether && x.stride(1) == inner * x.stride(2)) {
    const int64_t rest = length % kTogether;
    const Array wide = x.view({outer, length / kTogether, kTogether * inner},
                              x.strides().replaced(1, kTogether * x.stride(1)));
    const Array totals = Array::empty({outer, kTogether + 1, inner}, compute_type(x.dtype()));
    copy(totals.sliced(1, 0, kTogether),
         *fold_middle(fold, wide).reshaped({outer, kTogether, inner}));
    copy(totals.sliced(1, kTogether, 1), fold_middle(fold, x.sliced(1, length - rest, rest)));
    return fold_middle(next_level(fold), totals);
  }
  const bool as_bytes = x.dtype() <= DType::UInt8 && fold != Fold::Prod;
  const DType compute = as_bytes ? x.dtype() : compute_type(x.dtype());
  const Blocks blocks(x, compute);
  Array out = blocks.empty_level(compute_type(x.dtype()));
  const BlockFolder fold_block = block_folder(fold, compute);
  const int64_t element = size_of(out.dtype());
  blocks.for_each([&](const FoldBlock& block, const Blocks::Place& place) {
    fold_block(out.data() + place.result * element, block);
  });
  return blocks.parts() == 1 ? out : fold_middle(next_level(fold), out);
}

// `x` as [outer, length, inner], where the length is that of axes [first, last).
Array in_three(const Array& x, int64_t first, int64_t last) {
  const Shape& sizes = x.shape();
  const Shape shape{sizes.slice(0, first).product(), sizes.slice(first, last).product(),
                    sizes.slice(last, x.dim()).product()};
  const std::optional<Array> view = x.reshaped(shape);
  return view ? *view : *contiguous(x).reshaped(shape);
}

}  // namespace

Array reduce(Fold fold, const Array& x, const Dims& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  if (shape.product() == 0) return Array::empty(shape, compute_type(x.dtype()));

  // Axes that are neighbours in memory fold together, the innermost run of them first.
  const Dims order = x.is_broadcast() ? Dims::iota(x.dim()) : x.memory_order();
  Array values = x.permuted(order);
  for (int64_t last = order.size(); last > 0; --last) {
    int64_t first = last;
    while (first > 0 && shape[order[first - 1]] == 1) --first;
    if (values.shape().slice(first, last).product() != 1) {
      Shape folded = values.shape();
      std::fill(folded.begin() + first, folded.begin() + last, 1);
      values = *fold_middle(fold, in_three(values, first, last)).reshaped(folded);
      fold = next_level(fold);
    }
    last = first;
  }
  if (values.shares_storage(x)) values = fold_middle(fold, in_three(values, 0, 0));
  return values.view(shape, dense_strides(shape, order));
}

Array arg_reduce(Fold fold, const Array& x, int64_t axis) {
  const Shape shape = x.shape().replaced(axis, 1);
  if (shape.product() == 0) return Array::empty(shape, DType::Int64);
  const Dims order = x.memory_order();
  const int64_t position = std::ranges::find(order, axis) - order.begin();
  const Array lines = in_three(x.permuted(order), position, position + 1);

  const Array extremes = fold_middle(fold, lines);
  const BlockSearcher search = block_searcher(extremes.dtype());
  const int64_t element = size_of(extremes.dtype());
  const Blocks blocks(lines, extremes.dtype());
  Array found = blocks.empty_level(DType::Int64);
  blocks.for_each([&](const FoldBlock& block, const Blocks::Place& place) {
    search(found.data<int64_t>() + place.result, block, extremes.data() + place.line * element,
           place.start);
  });
  if (blocks.parts() > 1) found = fold_middle(Fold::Min, found);
  return found.view(shape, dense_strides(shape, order));
}

}  // namespace spool::kernels
