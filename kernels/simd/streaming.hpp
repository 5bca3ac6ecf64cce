// Loads and stores for arrays that are gone through in order and may be too large for the cache.
// The hardware's own prefetching does not run far enough ahead of such loops.
#if defined(SPOOL_SIMD_STREAMING) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_STREAMING
#undef SPOOL_SIMD_STREAMING
#else
#define SPOOL_SIMD_STREAMING
#endif

#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

HWY_INLINE void fetch_beyond(const void* address) {
  // An integer, since the address may lie past the end of the array.
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(address) + 8192;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
HWY_INLINE Vec<T> load_ahead(const T* from, auto lanes) {
  fetch_beyond(from);
  return load(from, lanes);
}

template <class T>
HWY_INLINE void store_ahead(Vec<T> value, T* to, auto lanes) {
  fetch_beyond(to);
  store(value, to, lanes);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
