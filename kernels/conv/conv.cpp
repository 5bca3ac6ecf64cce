#include <spool/core/internal/float_mode.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::kernels {
namespace {

bool is_depthwise(const Shape& weight, const ConvGeometry& geometry) {
  return weight[0] == geometry.groups && weight[1] == 1;
}

}  // namespace

void conv_forward(const ConvArrays& arrays, const Array& bias, bool relu,
                  const ConvGeometry& geometry) {
  if (arrays.y.numel() == 0) return;
  const FlushDenormals flush;
  const Array weight = contiguous(arrays.weight);
  if (winograd::pays_off(weight.shape(), arrays.y.shape(), geometry)) {
    winograd::forward({channels_last(arrays.x), weight, arrays.y}, contiguous(bias), relu,
                      geometry);
  } else if (is_depthwise(weight.shape(), geometry)) {
    depthwise::forward({arrays.x, weight, arrays.y}, contiguous(bias), relu, geometry);
  } else {
    direct::forward({arrays.x, weight, arrays.y}, contiguous(bias), relu, geometry);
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
  const Shape& weight_shape = grads.x.defined() ? weight.shape() : grads.weight.shape();
  if (winograd::pays_off(weight_shape, grads.y.shape(), geometry)) {
    winograd::backward(dense, grads.weight.defined() ? channels_last(x) : Array(),
                       contiguous(weight), geometry);
    return;
  }
  if (is_depthwise(weight_shape, geometry)) {
    return depthwise::backward(dense, x, contiguous(weight), geometry);
  }
  if (grads.weight.defined()) direct::weight_gradient(dense, x, geometry);
  if (grads.x.defined()) direct::input_gradient(dense, contiguous(weight), geometry);
}

}  // namespace spool::kernels
