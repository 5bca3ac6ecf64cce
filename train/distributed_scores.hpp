#pragma once

#include <spool/train/distributed.hpp>
#include <spool/train/evaluate.hpp>

namespace spool::distributed {

/// What all ranks have counted, as if one had counted it all.
Metrics all_reduce(const Metrics& metrics);

/// The same for the evaluations of all shares of a loader, with the worst mistakes of them all.
Evaluation all_reduce(const Evaluation& evaluation);

}  // namespace spool::distributed
