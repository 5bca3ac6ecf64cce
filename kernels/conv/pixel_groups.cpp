// The memory of y stays the same; the window gets a little wider, and its stride longer.

#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels::pixel_groups {
namespace {

int64_t window_width(const ConvGeometry& g, int64_t pixels) {
  return g.weight.back() + (pixels - 1) * g.stride.back();
}

int64_t best_group(const ConvGeometry& g, DType dtype) {
  const int64_t lanes = lanes_of(dtype);
  int64_t best = 1;
  for (int64_t pixels = 2; pixels * g.weight[0] <= lanes; ++pixels) {
    const bool less_work = window_width(g, pixels) * best < window_width(g, best) * pixels;
    if (g.y.back() % pixels == 0 && less_work) best = pixels;
  }
  return best;
}

struct Groups {
  Groups(const ConvGeometry& g, DType dtype) : pixels(best_group(g, dtype)), given(g), restated(g) {
    restated.stride.back() *= pixels;
    restated.weight[0] *= pixels;
    restated.weight.back() = window_width(g, pixels);
    restated.y[1] *= pixels;
    restated.y.back() /= pixels;
  }

  Array restate_output(const Array& y) const {
    return y.view(restated.y.replaced(0, y.size(0)), channels_last_strides(restated.y));
  }

  // [pixels, given weight...]: each pixel's copy lies one stride further along the window.
  Array copies_in(const Array& weight) const {
    const int64_t step =
        given.weight[0] * weight.stride(0) + given.stride.back() * weight.strides().back();
    return weight.view(given.weight.inserted(0, pixels), weight.strides().inserted(0, step));
  }

  Array restate_weight(const Array& weight) const {
    if (!weight.defined()) return {};
    Array wide = full(restated.weight, 0, weight.dtype());
    copy(copies_in(wide), weight);
    return wide;
  }

  Array restate_bias(const Array& bias) const {
    if (!bias.defined()) return {};
    return contiguous(bias.broadcast_to({pixels, bias.size(0)})).view({restated.weight[0]}, {1});
  }

  int64_t pixels;
  ConvGeometry given, restated;
};

}  // namespace

bool pays_off(const ConvGeometry& g, DType dtype) {
  constexpr int64_t kWorthRestating = 1024;  // Pixels.
  return g.groups == 1 && g.dilation.back() == 1 && g.y.product() >= kWorthRestating * g.y[1] &&
         best_group(g, dtype) > 1;
}

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  const Groups groups(g, weight.dtype());
  return [groups, convolve = direct::forward(groups.restated, groups.restate_weight(weight),
                                             groups.restate_bias(bias), relu)](
             const Array& y, const Array& x) { convolve(groups.restate_output(y), x); };
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  const Groups groups(g, dtype);
  return [groups,
          propagate = direct::backward(groups.restated, dtype, groups.restate_weight(weight))](
             const ConvParts& grads, const Array& x) {
    Workspace workspace;
    const Shape& shape = groups.restated.weight;
    const Array wide =
        grads.weight.defined() ? workspace.empty(shape, by_tap_strides(shape), x.dtype()) : Array();
    propagate({grads.x, wide, groups.restate_output(grads.y)}, x);
    if (!wide.defined()) return;
    copy(grads.weight, reduce(Fold::Sum, groups.copies_in(wide), {0}).selected(0, 0));
  };
}

}  // namespace spool::kernels::pixel_groups
