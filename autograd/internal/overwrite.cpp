#include <spool/autograd/internal/overwrite.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {
namespace {

Tensor zero_like(const Tensor& x) { return Tensor(kernels::full({}, 0, x.dtype())); }

// Where a view lies within its dense base, in a form that carries over to the base's gradient.
struct Region {
  Region(const Array& base, const Array& view)
      : base_shape(base.shape()),
        base_strides(base.strides()),
        shape(view.shape()),
        strides(view.strides()),
        offset((view.data() - base.data()) / size_of(base.dtype())) {}

  Array within(const Array& base) const { return base.view(shape, strides, offset); }
  Array copy_as_base(const Array& from) const {
    Array base = Array::empty(base_shape, base_strides, from.dtype());
    kernels::copy(base, from);
    return base;
  }

  Shape base_shape;
  Strides base_strides;
  Shape shape;
  Strides strides;
  int64_t offset;
};

// (base, value) -> base with its region replaced by value.
struct Overwrite final : Function {
  Overwrite(const Region& region, bool in_place)
      : Function("copy"), region(region), in_place(in_place) {}
  Tensors forward(const Tensors& in) override {
    const Array base = in_place ? in[0].array() : region.copy_as_base(in[0].array());
    kernels::copy(region.within(base), in[1].array());
    return {Tensor(base)};
  }
  Tensors backward(const Tensors& grads) override;

  Region region;
  bool in_place;
};

// base -> its region.
struct Extract final : Function {
  explicit Extract(const Region& region) : Function("extract"), region(region) {}
  Tensors forward(const Tensors& in) override {
    const Array base = kernels::with_layout(in[0].array(), region.base_strides, in[0].dtype());
    return {Tensor(kernels::clone(region.within(base)))};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<Overwrite>({zero_like(grads[0]), grads[0]}, region, false)};
  }

  Region region;
};

Tensors Overwrite::backward(const Tensors& grads) {
  // Working in the gradient's own buffer keeps a loop of small writes linear in time.
  const bool reusable =
      TensorImpl::is_sole_owner(grads[0]) && grads[0].array().has_strides(region.base_strides);
  Tensor value_grad = needs_grad(1) ? apply<Extract>(grads, region) : Tensor();
  if (!needs_grad(0)) return {Tensor(), std::move(value_grad)};
  if (reusable) kernels::fill(region.within(grads[0].array()), 0);
  return {reusable ? grads[0] : apply<Overwrite>({grads[0], zero_like(grads[0])}, region, false),
          std::move(value_grad)};
}

}  // namespace

void record_write(const Tensor& target, const Tensor& value) {
  const Tensor base = target.impl().base.defined() ? target.impl().base : target;
  const Tensor written =
      apply<Overwrite>({base, value}, Region(base.array(), target.array()), true);
  base.array().mark_written();
  base.impl().edge = written.impl().edge;
  ++base.impl().rewrites;
  // Whatever made this view, nothing of its old history is left.
  if (!target.is_same(base)) follow_base(target);
}

void follow_base(const Tensor& view) {
  TensorImpl& impl = view.impl();
  const TensorImpl& base = impl.base.impl();
  const auto node = std::make_shared<Extract>(Region(base.array, impl.array));
  Tape::inputs(*node).push_back({base.edge, true});
  Tape::append(node, {&view, 1});
  impl.rewrites = base.rewrites;
}

}  // namespace spool
