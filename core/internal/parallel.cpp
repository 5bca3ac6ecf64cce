#include <bit>
#include <spool/core/internal/parallel.hpp>

namespace spool {

void parallel_evenly(std::int64_t count, std::int64_t cost,
                     FunctionRef<void(std::int64_t, std::int64_t)> body) {
  if (count <= grain_for(cost)) return parallel_for(count, grain_for(cost), body);
  // Rounding down, since a brief piece is soon taken by a thread that lacks its data.
  const auto most = static_cast<std::uint64_t>(ceil_div(count, grain_for(cost)));
  const auto pieces = static_cast<std::int64_t>(most < 8 ? std::bit_floor(most) : most / 8 * 8);
  const std::int64_t grain = ceil_div(count, pieces);
  parallel_for(count, grain < 1024 ? grain : round_up(grain, 64), body);  // Whole cache lines.
}

}  // namespace spool
