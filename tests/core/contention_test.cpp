#include <doctest/doctest.h>

#include <spool/core/internal/contention.hpp>

using namespace std::chrono_literals;
using spool::Contention;

namespace {

// Whether a second of regions that each wait for `waited`, `apart` from each other, ends threading.
bool backs_off(std::chrono::microseconds waited, std::chrono::microseconds piece,
               std::chrono::microseconds apart) {
  Contention contention;
  for (auto now = Contention::Clock::time_point(1s); now.time_since_epoch() < 2s; now += apart) {
    contention.record(now, waited, piece);
    if (contention.wants_one_thread(now)) return !contention.wants_one_thread(now + 10s);
  }
  return false;
}

}  // namespace

TEST_CASE("kernels leave the other cores alone for a while, only when stalls fill their time") {
  CHECK(backs_off(4ms, 50us, 5ms));
  CHECK_FALSE(backs_off(4ms, 50us, 100ms));
  CHECK_FALSE(backs_off(4ms, 10ms, 5ms));
  CHECK_FALSE(backs_off(5us, 1us, 10us));
}
