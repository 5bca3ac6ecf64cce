// What a batch norm does to a vector of channels.
#if defined(SPOOL_SIMD_NORM_AFFINE) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_NORM_AFFINE
#undef SPOOL_SIMD_NORM_AFFINE
#else
#define SPOOL_SIMD_NORM_AFFINE
#endif

#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

/// A ChannelAffine, for one vector of columns.
template <class V>
struct Affine {
  V center, scale, shift;
  bool relu;

  V output(V centered) const { return hn::MulAdd(centered, scale, shift); }
  V activated(V output) const { return relu ? rectified(output) : output; }
  /// Recomputing the output tells where the ReLU was shut, so backward need not read it.
  V before_relu(V grad, V centered) const {
    return relu ? hn::IfThenZeroElse(output(centered) <= constant<V>(0), grad) : grad;
  }
};

/// The same for all columns, with one number for each.
template <class T>
struct AffineByColumn {
  const T *center, *scale, *shift;
  bool relu;

  Affine<Vec<T>> at(int64_t c, auto lanes) const {
    return {load(center + c, lanes), load(scale + c, lanes), load(shift + c, lanes), relu};
  }
};

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
