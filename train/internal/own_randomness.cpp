#include <spool/data/internal/samples.hpp>
#include <spool/train/internal/own_randomness.hpp>
#include <spool/train/internal/ranks.hpp>

namespace spool::distributed {

std::uint64_t meet_and_split_randomness(std::string_view what) {
  const std::vector<RandomStream> states = meet(what, default_generator().state());
  const std::uint64_t seed = states[0].seed;
  // The count is that of the rank that has drawn most, so none draws the same numbers twice.
  default_generator().set_state({rank() == 0 ? seed : data::derive_seed(seed, rank()),
                                 std::ranges::max(states, {}, &RandomStream::index).index});
  return seed;
}

}  // namespace spool::distributed
