#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

// One border of a padded axis: `count` positions from `start`, which repeat those from `source`,
// `step` apart.
struct Border {
  int64_t start, count, source, step;
};

std::array<Border, 2> borders(PadMode mode, int64_t before, int64_t size, int64_t after) {
  const int64_t end = before + size;
  switch (mode) {
    case PadMode::Reflect: return {{{0, before, 2 * before, -1}, {end, after, end - 2, -1}}};
    case PadMode::Circular: return {{{0, before, size, 1}, {end, after, before, 1}}};
    default: return {{{0, before, before, 0}, {end, after, end - 1, 0}}};
  }
}

// (x, value) -> x with borders, none of them negative.
struct Pad final : Rearrangement {
  Pad(const Dims& before, const Dims& after, PadMode mode)
      : Rearrangement("pad"), before(before), after(after), mode(mode) {}

  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    Shape shape = x.shape();
    for (int64_t axis = 0; axis < x.dim(); ++axis) shape[axis] += before[axis] + after[axis];
    const Array out = empty_in_layout_of(x, shape, x.dtype());
    if (x.dim() < 2 || shape[0] != x.size(0) || out.numel() <= grain_for(1)) {
      fill_padded(out, x, in[1].array());
    } else {
      // A few samples at a time, whose borders are written while they are in the cache.
      parallel_evenly(shape[0], out.numel() / shape[0], [&](int64_t begin, int64_t end) {
        fill_padded(out.sliced(0, begin, end - begin), x.sliced(0, begin, end - begin),
                    in[1].array());
      });
    }
    return {Tensor(out)};
  }

  void fill_padded(const Array& out, const Array& x, const Array& value) const {
    // `out` without the borders of its first `axes` axes.
    const auto inside = [&](int64_t axes) {
      Array part = out;
      for (int64_t axis = 0; axis < axes; ++axis) {
        if (x.size(axis) < out.size(axis)) part = part.sliced(axis, before[axis], x.size(axis));
      }
      return part;
    };
    if (mode == PadMode::Constant) kernels::copy(out, value);
    kernels::copy(inside(x.dim()), x);
    for (int64_t axis = x.dim() - 1; axis >= 0 && mode != PadMode::Constant; --axis) {
      if (before[axis] + after[axis] == 0) continue;
      const Array part = inside(axis);
      for (const Border& border : borders(mode, before[axis], x.size(axis), after[axis])) {
        if (border.count == 0) continue;
        kernels::copy(part.sliced(axis, border.start, border.count),
                      part.sliced(axis, border.source, border.count, border.step));
      }
    }
  }

  Tensors backward(const Tensors& grads) override {
    const Shape& shape = input_shape(0);
    Tensor inside = grads[0];
    for (int64_t axis = 0; axis < shape.size(); ++axis) inside = without_borders(inside, axis);
    if (mode == PadMode::Constant) return {inside};
    const Tensor total = clone(inside);
    fold(total, grads[0], 0, true);
    return {total};
  }

  Attributes attributes() const override {
    constexpr std::string_view kModes[] = {"constant", "reflect", "replicate", "circular"};
    return {{"before", before}, {"after", after}, {"mode", kModes[static_cast<int>(mode)]}};
  }

  Tensor without_borders(const Tensor& x, int64_t axis) const {
    if (before[axis] + after[axis] == 0) return x;
    return slice(x, axis, before[axis], x.size(axis) - after[axis]);
  }

  // Adds each edge and corner of `grad` to the elements of `total` that it repeats. The axes before
  // `axis` are already narrowed to one piece; `is_inside` says that none of those is a border.
  void fold(const Tensor& total, const Tensor& grad, int64_t axis, bool is_inside) const {
    if (axis == grad.dim()) {
      if (!is_inside) total += grad;
      return;
    }
    fold(total, without_borders(grad, axis), axis + 1, is_inside);
    for (const Border& border : borders(mode, before[axis], total.size(axis), after[axis])) {
      if (border.count == 0) continue;
      Tensor part = slice(grad, axis, border.start, border.start + border.count);
      if (border.step == 0) part = sum(part, axis, true);
      if (border.step < 0) part = slice(part, axis, {}, {}, -1);
      const int64_t first = border.source - before[axis] - (border.step < 0 ? border.count - 1 : 0);
      fold(slice(total, axis, first, first + part.size(axis)), part, axis + 1, false);
    }
  }

  Dims before, after;
  PadMode mode;
};

void check_border(const Tensor& x, int64_t axis, int64_t width, PadMode mode) {
  constexpr int64_t kWidest = int64_t{1} << 56;
  const int64_t size = x.size(axis);
  int64_t most = kWidest;
  if (mode == PadMode::Reflect) most = std::max<int64_t>(size - 1, 0);
  if (mode == PadMode::Circular || (mode == PadMode::Replicate && size == 0)) most = size;
  check(width >= -kWidest && width <= most,
        "pad: a border of {} does not fit axis {} of {}; this mode allows up to {}", width, axis,
        x.shape(), most);
}

}  // namespace

Tensor pad(const Tensor& x, const std::vector<int64_t>& padding, PadMode mode,
           const Operand& value) {
  const int64_t count = std::ssize(padding);
  check(count % 2 == 0 && count <= 2 * x.dim(),
        "pad: {} sizes are not a pair for each of the last axes of {}", count, x.shape());
  check(value.dim() == 0 && !value.requires_grad(), "pad: the value must be one constant number");
  if (mode == PadMode::Constant) check_convertible("pad", value.dtype(), x.dtype());
  Dims before = Dims::filled(x.dim(), 0);
  Dims after = before;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t axis = x.dim() - 1 - i / 2;
    check_border(x, axis, padding[i], mode);
    (i % 2 == 0 ? before : after)[axis] = std::max<int64_t>(padding[i], 0);
    check(i % 2 == 0 || x.size(axis) + padding[i - 1] + padding[i] >= 0,
          "pad: cannot crop more than all of axis {} of {}", axis, x.shape());
  }
  Tensor result = apply<Pad>({x, value}, before, after, mode);
  for (int64_t i = 0; i < count; ++i) {
    if (padding[i] >= 0) continue;
    const int64_t axis = x.dim() - 1 - i / 2;
    result = i % 2 == 0 ? slice(result, axis, -padding[i]) : slice(result, axis, 0, padding[i]);
  }
  return result;
}

}  // namespace spool
