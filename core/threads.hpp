#pragma once

namespace spool {

/// How many threads kernels use: OMP_NUM_THREADS if set, else the cores that affinity allows.
int get_num_threads();

/// Sets the number of compute threads for the whole process. Results do not depend on it.
void set_num_threads(int count);

}  // namespace spool
