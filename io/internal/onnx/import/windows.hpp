#pragma once

#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {

/// How a convolution or a pooling lays its windows over one input. All has a value per spatial
/// axis.
struct Windows {
  Dims kernel, stride, dilation;
  Dims before, after;  ///< The padding.
  Dims overhang;       ///< How far, in ceil mode, the last window sticks out beyond that.

  int64_t rank() const { return kernel.size(); }
  /// The span of a window along axis `i`.
  int64_t reach(int64_t i) const { return (kernel[i] - 1) * dilation[i] + 1; }
  /// `after` and `overhang` together.
  Dims beyond() const;
};

/// The attributes that convolutions and poolings share.
class WindowAttributes {
 public:
  explicit WindowAttributes(Setup& node);

  /// The windows over `x`. A convolution gives its `weight`, which has the kernel's shape.
  Windows over(const Shape& x, const Tensor& weight = {}) const;
  /// Those of a transposed convolution, whose padding is cut from its result. Where that is to be
  /// larger than the windows cover, the padding is negative.
  Windows transposed(const Shape& x, const Tensor& weight, const Dims& output_padding,
                     const Dims& output_shape) const;

 private:
  enum class AutoPad : std::uint8_t { NotSet, Valid, SameUpper, SameLower };

  Windows as_stated(const Shape& x, const Tensor& weight) const;
  void share_out(Windows& windows, int64_t i, int64_t padding) const;
  bool is_same() const { return auto_pad_ >= AutoPad::SameUpper; }

  Dims kernel_, stride_, dilation_, pads_;
  AutoPad auto_pad_;
  bool ceil_mode_;
};

}  // namespace spool::io::onnx
