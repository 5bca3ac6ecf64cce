#include <spool/core/internal/check.hpp>
#include <spool/kernels/strings.hpp>
#include <spool/kernels/tiling.hpp>

namespace spool::kernels {
namespace {

// Calls `f(element, input)` for each element of `out`, where `input(k)` is its match in input k.
template <class Out, class F, class... Inputs>
void for_each_element(const F& f, const Array& out, const Inputs&... inputs) {
  const std::array arrays{&out, &inputs...};
  const Tiling tiling(arrays);
  tiling.for_each(0, tiling.tile_count(), [&](const Tiling::Tile& tile) {
    for (int64_t row = 0; row < tile.rows; ++row) {
      for (int64_t col = 0; col < tile.cols; ++col) {
        const auto input = [&](int k) -> const std::string& {
          return tile.planes[k + 1].row<std::string>(row)[col * tile.planes[k + 1].col_stride];
        };
        f(tile.planes[0].row<Out>(row)[col * tile.planes[0].col_stride], input);
      }
    }
  });
}

}  // namespace

void copy_strings(const Array& to, const Array& from) {
  check(to.dtype() == from.dtype(), "cannot convert {} to {}", from.dtype(), to.dtype());
  for_each_element<std::string>([](std::string& out, auto input) { out = input(0); }, to, from);
}

void compare_strings(const Array& out, const Array& a, const Array& b) {
  const auto order = [](int32_t& sign, auto input) {
    sign = std::clamp(input(0).compare(input(1)), -1, 1);
  };
  for_each_element<int32_t>(order, out, a, b);
}

}  // namespace spool::kernels
