#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/workspace.hpp>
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

// The borders of every axis, none of them negative.
struct Frame {
  // Calls `visit` on matching parts of both that fit in the cache, so borders cost no second trip.
  void for_parts(const Array& padded, const Array& plain,
                 FunctionRef<void(const Array&, const Array&)> visit, int64_t axis = 0) const {
    if (axis + 1 >= plain.dim() || before[axis] + after[axis] > 0 || plain.stride(axis) <= 1 ||
        padded.numel() <= grain_for(1)) {
      return visit(padded, plain);
    }
    const int64_t count = plain.size(axis);
    parallel_evenly(count, padded.numel() / count, [&](int64_t begin, int64_t end) {
      const Array part = kernels::borrowed(padded, axis, begin, end - begin);
      const Array source = kernels::borrowed(plain, axis, begin, end - begin);
      end - begin == 1 ? for_parts(part, source, visit, axis + 1) : visit(part, source);
    });
  }

  // `padded` without the borders of its first `axes` axes.
  Array inside(Array padded, int64_t axes) const {
    for (int64_t axis = 0; axis < axes; ++axis) {
      if (before[axis] + after[axis] == 0) continue;
      padded = padded.sliced(axis, before[axis], padded.size(axis) - before[axis] - after[axis]);
    }
    return padded;
  }

  void fill(const Array& out, const Array& x, const Array& value) const {
    if (mode == PadMode::Constant) kernels::copy(out, value);
    kernels::copy(inside(out, x.dim()), x);
    for (int64_t axis = x.dim() - 1; axis >= 0 && mode != PadMode::Constant; --axis) {
      for (const Border& border : borders(mode, before[axis], x.size(axis), after[axis])) {
        if (border.count == 0) continue;
        const Array part = inside(out, axis);
        kernels::copy(part.sliced(axis, border.start, border.count),
                      part.sliced(axis, border.source, border.count, border.step));
      }
    }
  }

  // Adds each edge and corner of `grad` to the elements of `total` that it repeats, which start as
  // its inside. The axes before `axis` are already narrowed to one piece, and `is_inside` says that
  // none of those is a border.
  void fold(const Array& total, const Array& grad, int64_t axis = 0, bool is_inside = true) const {
    if (axis == grad.dim()) {
      is_inside ? kernels::copy(total, grad) : kernels::map(kernels::add, total, {total, grad});
      return;
    }
    fold(total, grad.sliced(axis, before[axis], total.size(axis)), axis + 1, is_inside);
    for (const Border& border : borders(mode, before[axis], total.size(axis), after[axis])) {
      if (border.count == 0) continue;
      Array part = grad.sliced(axis, border.start, border.count);
      if (border.step == 0) part = kernels::reduce(kernels::Fold::Sum, part, {axis});
      if (border.step < 0) part = part.sliced(axis, border.count - 1, border.count, -1);
      const int64_t first = border.source - before[axis] - (border.step < 0 ? border.count - 1 : 0);
      fold(total.sliced(axis, first, part.size(axis)), part, axis + 1, false);
    }
  }

  Dims before, after;
  PadMode mode;
};

// (x, value) -> x in a frame.
struct Pad final : Rearrangement {
  explicit Pad(const Frame& frame) : Rearrangement("pad"), frame(frame) {}

  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    Shape shape = x.shape();
    for (int64_t axis = 0; axis < x.dim(); ++axis)
      shape[axis] += frame.before[axis] + frame.after[axis];
    const Array out = empty_in_layout_of(x, shape, x.dtype());
    frame.for_parts(
        out, x, [&](const Array& to, const Array& from) { frame.fill(to, from, in[1].array()); });
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override;
  Attributes attributes() const override {
    constexpr std::string_view kModes[] = {"constant", "reflect", "replicate", "circular"};
    return {{"before", frame.before},
            {"after", frame.after},
            {"mode", kModes[static_cast<int>(frame.mode)]}};
  }

  Frame frame;
};

// Its adjoint.
struct PadBackward final : Function {
  explicit PadBackward(const Frame& frame) : Function("pad_backward"), frame(frame) {}

  Tensors forward(const Tensors& in) override {
    const Array& grad = in[0].array();
    const Array inside = frame.inside(grad, grad.dim());
    if (frame.mode == PadMode::Constant) return {Tensor(inside)};
    const Array total = Array::empty_like(inside);
    frame.for_parts(grad, total, [&](const Array& from, const Array& to) { frame.fold(to, from); });
    return {Tensor(total)};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<Pad>({grads[0], zeros({}, grads[0].dtype())}, frame)};
  }

  Frame frame;
};

Tensors Pad::backward(const Tensors& grads) { return {apply<PadBackward>({grads[0]}, frame)}; }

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
  Tensor result = apply<Pad>({x, value}, Frame{before, after, mode});
  for (int64_t i = 0; i < count; ++i) {
    if (padding[i] >= 0) continue;
    const int64_t axis = x.dim() - 1 - i / 2;
    result = i % 2 == 0 ? slice(result, axis, -padding[i]) : slice(result, axis, 0, padding[i]);
  }
  return result;
}

}  // namespace spool
