#include <spool/core/internal/float_mode.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/pixel_groups.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::kernels {
namespace {

bool is_depthwise(const Shape& weight, const ConvGeometry& geometry) {
  return geometry.groups > 1 && weight[0] == geometry.groups && weight[1] == 1;
}

}  // namespace

void conv_forward(const ConvArrays& arrays, const Array& bias, bool relu,
                  const ConvGeometry& geometry) {
  const auto& [x, weight, y] = arrays;
  if (y.numel() == 0) return;
  const FlushDenormals flush;
  if (winograd::pays_off(weight.shape(), y.shape(), geometry)) {
    winograd::forward({channels_last(x), contiguous(weight), y}, contiguous(bias), relu, geometry);
  } else if (is_depthwise(weight.shape(), geometry)) {
    depthwise::forward({x, contiguous(weight), y}, contiguous(bias), relu, geometry);
  } else if (const PixelGroups groups(weight.shape(), y, geometry); groups.pays_off()) {
    direct::forward({x, groups.weight(weight), groups.output(y)}, groups.bias(bias), relu,
                    groups.geometry());
  } else {
    direct::forward({x, contiguous(weight), y}, contiguous(bias), relu, geometry);
  }
}

void conv_backward(const ConvArrays& grads, const Array& x, const Array& weight,
                   const ConvGeometry& geometry) {
  if (!grads.x.defined() && !grads.weight.defined()) return;
  if (grads.y.numel() == 0) {
    if (grads.x.defined()) fill(grads.x, 0);
    if (grads.weight.defined()) fill(grads.weight, 0);
    return;
  }
  const FlushDenormals flush;
  const ConvArrays dense{grads.x, grads.weight, channels_last(grads.y)};
  const Shape& shape = grads.x.defined() ? weight.shape() : grads.weight.shape();
  if (winograd::pays_off(shape, dense.y.shape(), geometry)) {
    winograd::backward(dense, grads.weight.defined() ? channels_last(x) : Array(),
                       contiguous(weight), geometry);
  } else if (is_depthwise(shape, geometry)) {
    depthwise::backward(dense, x, contiguous(weight), geometry);
  } else if (const PixelGroups groups(shape, dense.y, geometry); groups.pays_off()) {
    const Array restated = grads.weight.defined() ? groups.empty_weight(x.dtype()) : Array();
    direct::backward({grads.x, restated, groups.output(dense.y)}, x, groups.weight(weight),
                     groups.geometry());
    if (restated.defined()) groups.collect_gradient(grads.weight, restated);
  } else {
    direct::backward(dense, x, contiguous(weight), geometry);
  }
}

}  // namespace spool::kernels
