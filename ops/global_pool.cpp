#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

Dims spatial_axes(std::string_view op, const Tensor& x) {
  check(x.dim() > 2 && x.shape().slice(2, x.dim()).product() > 0,
        "{}: input {} must be [N, C, ...] with at least one pixel", op, x.shape());
  return Dims::iota(x.dim()).slice(2, x.dim());
}

}  // namespace

Tensor global_max_pool(const Tensor& x, bool keepdim) {
  return max(x, spatial_axes("global_max_pool", x), keepdim);
}

Tensor global_min_pool(const Tensor& x, bool keepdim) {
  return min(x, spatial_axes("global_min_pool", x), keepdim);
}

Tensor global_avg_pool(const Tensor& x, bool keepdim) {
  check_floating("global_avg_pool", x);
  return mean(x, spatial_axes("global_avg_pool", x), keepdim);
}

}  // namespace spool
