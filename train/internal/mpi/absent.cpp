// spool::distributed where there is no MPI.

#include <spool/core/internal/check.hpp>
#include <spool/train/internal/ranks.hpp>

namespace spool::distributed {

void init() {
  check(launched_ranks() <= 1,
        "this program was started as {} ranks, but Spool was built without MPI. Install Open MPI "
        "(libopenmpi-dev), run CMake again and rebuild",
        launched_ranks());
}

}  // namespace spool::distributed
