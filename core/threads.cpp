#include <omp.h>

#include <algorithm>
#include <atomic>
#include <spool/core/internal/check.hpp>
#include <spool/core/threads.hpp>

namespace spool {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int>& thread_count() {
  static std::atomic<int> count = std::min(omp_get_max_threads(), kMaxThreads);
  return count;
}

}  // namespace

int get_num_threads() { return thread_count().load(std::memory_order_relaxed); }

void set_num_threads(int count) {
  check(count >= 1 && count <= kMaxThreads, "set_num_threads: {} is not between 1 and {}", count,
        kMaxThreads);
  thread_count() = count;
}

}  // namespace spool
