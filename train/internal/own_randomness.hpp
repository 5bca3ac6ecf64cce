#pragma once

#include <cstdint>
#include <string_view>

namespace spool::distributed {

/// Meets, and then derives each rank's default generator from rank 0's, whose seed stays and is
/// returned. Dropout thus differs between ranks, and rank 0's state is all that a checkpoint needs.
std::uint64_t meet_and_split_randomness(std::string_view what);

}  // namespace spool::distributed
