#include <spool/kernels/product/lookahead.hpp>

namespace spool::kernels {

Lookahead& Lookahead::of_this_thread() {
  thread_local Lookahead lookahead;
  return lookahead;
}

}  // namespace spool::kernels
