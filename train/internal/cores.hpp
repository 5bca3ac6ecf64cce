#pragma once

#include <bitset>
#include <span>

namespace spool::distributed {

/// The logical processors on which a process may run.
using Cores = std::bitset<1024>;

/// Where a rank may run.
struct Placement {
  Cores own;
  Cores spare;  ///< All that its launcher has, if that bound it without being asked to.
};

/// What a rank gets of its host.
struct Share {
  Cores cores;
  int threads = 1;
  bool is_crowded = false;  ///< There is less than a core for it.
};

Placement own_placement();

/// The share of `host[index]`, where `host` lists the ranks on one host.
Share share_of(std::span<const Placement> host, int index);

/// Moves this process to its share, and sets its threads unless the user has.
void take(const Share& share);

}  // namespace spool::distributed
