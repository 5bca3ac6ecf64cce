#pragma once

#include <spool/kernels/conv/conv.hpp>

namespace spool::kernels {

/// With few output channels, most lanes of a vector would idle. This restates a convolution so that
/// several neighbouring pixels of y count as one with that many times the channels. The memory of y
/// is the same; the window is a little wider, and its stride longer.
class PixelGroups {
 public:
  PixelGroups(const Shape& weight, const Array& y, const ConvGeometry& geometry);

  bool pays_off() const { return pixels_ > 1; }

  ConvGeometry geometry() const;
  /// A view of the channels-last `y`.
  Array output(const Array& y) const;
  /// Each of these gives an undefined array for one.
  Array weight(const Array& original) const;
  Array bias(const Array& original) const;

  /// An uninitialised array for the restated weight's gradient, and the way back from it.
  Array empty_weight(DType dtype) const;
  void collect_gradient(const Array& original, const Array& restated) const;

 private:
  int64_t window_width(int64_t pixels) const;
  Array copies_in(const Array& restated) const;

  Shape weight_;
  const ConvGeometry& geometry_;
  int64_t pixels_ = 1;
};

}  // namespace spool::kernels
