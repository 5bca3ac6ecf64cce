#pragma once

#include <spool/nn/op_layer.hpp>
#include <spool/ops/image.hpp>

namespace spool::nn {

/// interpolate() as a layer: `Upsample({.scale_factor = 2, .mode = Interpolation::Bilinear})`.
struct Upsample : OpLayer<Upsample, const InterpolateOptions&> {
  /// `options` needs either `size` or `scale_factor`.
  explicit Upsample(const InterpolateOptions& options);
};

}  // namespace spool::nn
