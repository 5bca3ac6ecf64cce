#pragma once

// Where a convolution's windows lie in its padded input.

#include <spool/kernels/conv/conv.hpp>
#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels {

/// The spatial part of a shape or of strides.
inline Dims spatial(const Dims& dims) { return dims.slice(2, dims.size()); }

/// The shape of x with as much padding as the windows reach.
Shape padded_shape(const ConvGeometry& g);

/// The part of a padded array that holds x.
Array interior(Array padded, const ConvGeometry& g);

/// A channels-last copy of x with that padding. A vector may be read on past its end.
Array padded_copy(const Array& x, const ConvGeometry& g, Workspace& workspace);

/// The share of all windows' taps that lie inside the image.
double share_inside(const ConvGeometry& g);

/// The distance in `x` of a step of `factors[i]` along each spatial axis i.
Strides spatial_strides_times(const Array& x, const Dims& factors);

/// Where each window starts in the padded x, in the order of y's pixels.
IndexSpace window_origins(const Array& padded, const ConvGeometry& g);

}  // namespace spool::kernels
