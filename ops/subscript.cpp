#include <spool/kernels/positions.hpp>
#include <spool/ops/internal/indexing.hpp>
#include <spool/ops/internal/write.hpp>

namespace spool {
namespace {

bool is_marker(const Subscript& item, Marker marker) {
  const Marker* held = std::get_if<Marker>(&item.value);
  return held != nullptr && *held == marker;
}

// How many of `x`'s axes the ellipsis stands for.
int64_t axes_left_over(std::string_view op, const Tensor& x, const std::vector<Subscript>& items) {
  int64_t used = 0;
  int64_t ellipses = 0;
  for (const Subscript& item : items) {
    if (const Tensor* index = std::get_if<Tensor>(&item.value)) {
      // Older PyTorch code means a mask by uint8, and NumPy code means positions.
      check(index->dtype() == DType::Bool || index->dtype() == DType::Int32 ||
                index->dtype() == DType::Int64,
            "{}: an index must be int32, int64 or bool, not {}", op, index->dtype());
      used += index->dtype() == DType::Bool ? index->dim() : 1;
    } else if (!std::holds_alternative<Marker>(item.value)) {
      ++used;
    }
    if (is_marker(item, Ellipsis)) ++ellipses;
  }
  check(ellipses <= 1, "{}: there can be only one ellipsis", op);
  check(used <= x.dim(), "{}: {} indices are too many for shape {}", op, used, x.shape());
  return x.dim() - used;
}

// mask -> the row-major positions at which it holds.
struct TruePositions final : Function {
  TruePositions() : Function("flatnonzero") {}
  Tensors forward(const Tensors& in) override {
    return {Tensor(kernels::true_positions(in[0].array()))};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
};

// Reads subscripts from left to right. Those that make views apply at once, and tensors wait.
class Selection {
 public:
  Selection(std::string_view op, const Tensor& x, const std::vector<Subscript>& items)
      : op_(op), view_(x) {
    const int64_t left_over = axes_left_over(op, x, items);
    // Tensors and positions that stand together leave their axes in place. If anything parts them,
    // their axes come first.
    int runs = 0;
    bool in_run = false;
    for (const Subscript& item : items) {
      const bool picks =
          std::holds_alternative<int64_t>(item.value) || std::holds_alternative<Tensor>(item.value);
      if (picks && !in_run) ++runs;
      in_run = picks;
      if (is_marker(item, Ellipsis)) {
        axis_ += left_over;
      } else {
        std::visit([this](const auto& value) { add(value); }, item.value);
      }
    }
    if (runs > 1 && !axes_.empty()) {
      view_ = movedim(view_, axes_, Dims::iota(axes_.size()));
      axes_ = Dims::iota(axes_.size());
    }
    if (axes_.size() > 1 && axes_.size() == std::ssize(indices_)) follow_memory_order();
    if (view_.is_same(x) && axes_.empty()) view_ = reshape(x, x.shape());
  }

  Indexed result() const {
    if (axes_.empty()) return {view_, nullptr};
    const Tensor rows = flat_index(op_, indices_, sizes_, true);
    const auto origin = std::make_shared<Indexed::Origin>(
        Indexed::Origin{view_, axes_[0], axes_.size(), rows.dim() == 1 ? rows : flatten(rows)});
    const Tensor picked = gather_along("index_select", origin->merged(), axes_[0], origin->rows);
    if (rows.dim() == 1) return {picked, origin};
    const Shape& shape = view_.shape();
    return {reshape(picked, shape.slice(0, axes_[0])
                                .joined(rows.shape())
                                .joined(shape.slice(axes_.back() + 1, shape.size()))),
            origin};
  }

 private:
  // The indexed axes will be merged. In the order of their strides, that seldom takes a copy.
  void follow_memory_order() {
    Dims order;
    for (const int64_t axis : view_.array().memory_order()) {
      if (axes_.contains(axis)) order.push_back(axis);
    }
    if (order == axes_) return;
    const std::vector<Tensor> given = indices_;
    for (int64_t i = 0; i < order.size(); ++i) {
      indices_[i] = given[order[i] - axes_[0]];
      sizes_[i] = view_.size(order[i]);
    }
    view_ = movedim(view_, order, axes_);
  }

  void add(int64_t position) {
    const int64_t size = view_.size(axis_);
    check(position >= -size && position < size, "{}: index {} is out of range [{}, {})", op_,
          position, -size, size);
    view_ = select(view_, axis_, position);
  }

  void add(const Slice& range) {
    check(range.step != 0, "{}: the step of a slice is zero", op_);
    if (range.start || range.end || range.step != 1) {
      view_ = slice(view_, axis_, range.start, range.end, range.step);
    }
    ++axis_;
  }

  void add(Marker /*new_axis*/) { view_ = unsqueeze(view_, axis_++); }

  void add(const Tensor& index) {
    if (index.dtype() != DType::Bool) return pick(index, 1);
    if (index.dim() == 0) view_ = unsqueeze(view_, axis_);
    const Tensor mask = at_least_vector(index);
    const Shape covered = view_.shape().slice(axis_, axis_ + mask.dim());
    check(mask.shape() == covered, "{}: the mask {} does not match the axes {} that it covers", op_,
          mask.shape(), covered);
    pick(apply<TruePositions>({mask}), mask.dim());
  }

  // `index` holds row-major positions within the next `count` axes.
  void pick(const Tensor& index, int64_t count) {
    indices_.push_back(index);
    sizes_.push_back(view_.shape().slice(axis_, axis_ + count).product());
    for (int64_t i = 0; i < count; ++i) axes_.push_back(axis_++);
  }

  std::string_view op_;
  Tensor view_;
  int64_t axis_ = 0;  // The next of view_.
  Dims axes_;         // Those of view_ that tensors index.
  std::vector<Tensor> indices_;
  Shape sizes_;  // The range of each of indices_.
};

}  // namespace

Indexed Tensor::operator[](const Subscripts& subscripts) const {
  return Selection("operator[]", *this, subscripts.items).result();
}

Indexed Indexed::operator[](const Subscripts& subscripts) && {
  Indexed part = Tensor::operator[](subscripts);
  if (origin_ != nullptr) part.origin_ = std::make_shared<Origin>();
  return part;
}

Indexed Indexed::operator[](int64_t index) && {
  return std::move(*this)[Subscripts{Subscript(index)}];
}

Tensor strided_slice(const Tensor& x, const std::vector<int64_t>& begin,
                     const std::vector<int64_t>& end, const std::vector<int64_t>& strides,
                     const StridedSliceOptions& options) {
  check(begin.size() == end.size() && (strides.empty() || strides.size() == begin.size()) &&
            begin.size() <= 32,
        "strided_slice: begin, end and strides have {}, {} and {} entries", begin.size(),
        end.size(), strides.size());
  std::vector<Subscript> items;
  for (std::size_t i = 0; i < begin.size(); ++i) {
    const auto in = [i](std::uint32_t mask) { return (mask >> i & 1U) != 0; };
    if (in(options.ellipsis_mask)) {
      items.emplace_back(Ellipsis);
    } else if (in(options.new_axis_mask)) {
      items.emplace_back(NewAxis);
    } else if (in(options.shrink_axis_mask)) {
      items.emplace_back(begin[i]);
    } else {
      Slice range({}, {}, strides.empty() ? 1 : strides[i]);
      if (!in(options.begin_mask)) range.start = begin[i];
      if (!in(options.end_mask)) range.end = end[i];
      items.emplace_back(range);
    }
  }
  return Selection("strided_slice", x, items).result();
}

}  // namespace spool
