#include <spool/kernels/conv/algorithms.hpp>

namespace spool::kernels {
namespace {

struct Algorithm {
  decltype(&prepare_forward) forward;
  decltype(&prepare_backward) backward;
  bool takes_norm = false;
};

Algorithm choose(const ConvGeometry& g, DType dtype) {
  if (winograd::pays_off(g)) return {winograd::forward, winograd::backward};
  if (g.groups > 1 && g.weight[0] == g.groups && g.weight[1] == 1) {
    return {depthwise::forward, depthwise::backward, true};
  }
  if (pixel_groups::pays_off(g, dtype)) return {pixel_groups::forward, pixel_groups::backward};
  if (clipped::pays_off(g)) return {clipped::forward, clipped::backward};
  return {direct::forward, direct::backward};
}

}  // namespace

Strides by_tap_strides(const Shape& weight) {
  return dense_strides(weight, spatial(Dims::iota(weight.size())).joined({1, 0}));
}

ConvForward prepare_forward(const ConvGeometry& g, const Array& weight, const Array& bias,
                            bool relu) {
  return choose(g, weight.dtype()).forward(g, weight, bias, relu);
}

ConvBackward prepare_backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  return choose(g, dtype).backward(g, dtype, weight);
}

bool takes_norm(const ConvGeometry& g, DType dtype) { return choose(g, dtype).takes_norm; }

}  // namespace spool::kernels
