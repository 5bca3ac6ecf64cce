#pragma once

#include <concepts>
#include <spool/autograd/tensor.hpp>
#include <spool/ops/activation.hpp>

namespace spool {

/// The zeros around a convolution's input: one number, one per axis, "same" or "valid".
struct Padding {
  /// As many zeros at both ends, on all axes or on each.
  template <std::integral Integer>
  Padding(Integer both_sides) : before(both_sides), after(both_sides) {}
  Padding(std::initializer_list<int64_t> per_axis) : before(per_axis), after(per_axis) {}
  Padding(const Dims& per_axis) : before(per_axis), after(per_axis) {}
  /// "same" gives outputs of ceil(size / stride), with any odd zero at the end. "valid" is none.
  Padding(const char* mode);

  /// Different amounts at the start and at the end of each axis.
  static Padding sides(const Ints& before, const Ints& after);

  Ints before = 0;    ///< Zeros at the start: one number for all axes, or one each.
  Ints after = 0;     ///< Zeros at the end.
  bool same = false;  ///< Derive both from the input's size instead.
};

/// Options of the convolutions. One number stands for all spatial axes.
struct ConvOptions {
  Ints stride = 1;                           ///< The step from one window to the next.
  Padding padding = 0;                       ///< Zeros around the input.
  Ints dilation = 1;                         ///< The distance between the kernel's taps.
  int64_t groups = 1;                        ///< The channels form this many separate convolutions.
  Activation activation = Activation::None;  ///< Applied to the result, within the same op.
};

/// Options of the transposed convolutions: those of the convolution that is being transposed.
struct ConvTransposeOptions {
  Ints stride = 1;          ///< The step from one window to the next.
  Padding padding = 0;      ///< Is cut from the result. "same" gives outputs of size * stride.
  Ints output_padding = 0;  ///< Is added to the result's far end. Less than stride or dilation.
  int64_t groups = 1;       ///< The channels form this many separate convolutions.
  Ints dilation = 1;        ///< The distance between the kernel's taps.
};

/// The cross-correlation of [N, C, H, W], or [C, H, W], with a weight [out, C / groups, kH, kW],
/// plus an optional bias [out]. The result is stored channels-last.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
/// The same over [N, C, L].
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
/// The same over [N, C, D, H, W].
Tensor conv3d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});

/// The adjoint of conv2d: each pixel of [N, C, H, W], or [C, H, W], adds its multiple of a weight
/// [C, out / groups, kH, kW] to the result, which is stored channels-last. The bias is [out].
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
/// The same over [N, C, L].
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
/// The same over [N, C, D, H, W].
Tensor conv_transpose3d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});

}  // namespace spool
