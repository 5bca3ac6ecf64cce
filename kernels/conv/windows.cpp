#include <spool/kernels/conv/windows.hpp>

namespace spool::kernels {

Shape padded_shape(const ConvGeometry& g) {
  Shape shape = g.x;
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    const int64_t last = (g.y[i + 2] - 1) * g.stride[i] + (g.weight[i + 2] - 1) * g.dilation[i];
    shape[i + 2] = std::max(last + 1, g.x[i + 2] + g.padding[i]);
  }
  return shape;
}

Array interior(Array padded, const ConvGeometry& g) {
  for (int64_t i = 0; i < g.padding.size(); ++i) {
    padded = padded.sliced(i + 2, g.padding[i], g.x[i + 2]);
  }
  return padded;
}

Strides spatial_strides_times(const Array& x, const Dims& factors) {
  Strides strides = spatial(x.strides());
  for (int64_t i = 0; i < strides.size(); ++i) strides[i] *= factors[i];
  return strides;
}

IndexSpace window_origins(const Array& padded, const ConvGeometry& g) {
  return {spatial(g.y).inserted(0, padded.size(0)),
          spatial_strides_times(padded, g.stride).inserted(0, padded.stride(0))};
}

}  // namespace spool::kernels
