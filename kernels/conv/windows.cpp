#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/windows.hpp>
#include <spool/kernels/copy.hpp>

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

Array padded_copy(const Array& x, const ConvGeometry& g, Workspace& workspace) {
  constexpr int64_t kWidestVector = 16;
  const Shape shape = x.shape().slice(0, 2).joined(spatial(padded_shape(g)));
  Array padded = workspace.empty({shape.product() + kWidestVector}, x.dtype())
                     .view(shape, channels_last_strides(shape));
  if (is_inside_piece() && shape != x.shape()) {
    fill(padded, 0);  // In cache, one sweep is quicker than many edges.
  } else {
    for (int64_t i = 0; i < g.padding.size(); ++i) {
      const int64_t end = g.padding[i] + x.size(i + 2);
      fill(padded.sliced(i + 2, 0, g.padding[i]), 0);
      fill(padded.sliced(i + 2, end, shape[i + 2] - end), 0);
    }
  }
  copy(interior(padded, g), x);
  return padded;
}

double share_inside(const ConvGeometry& g) {
  double share = 1;
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    const auto windows_before = [&](int64_t position) {
      return std::min(ceil_div(std::max<int64_t>(position, 0), g.stride[i]), g.y[i + 2]);
    };
    int64_t inside = 0;
    for (int64_t tap = 0; tap < g.weight[i + 2]; ++tap) {
      const int64_t start = g.padding[i] - tap * g.dilation[i];
      inside += windows_before(start + g.x[i + 2]) - windows_before(start);
    }
    share *= static_cast<double>(inside) / static_cast<double>(g.weight[i + 2] * g.y[i + 2]);
  }
  return share;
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
