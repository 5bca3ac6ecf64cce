#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <spool/train/interrupt.hpp>

namespace spool {
namespace {

constexpr std::array kSignals = {SIGINT, SIGTERM};
constexpr std::int64_t kNever = -1;

std::atomic<std::int64_t> first_signal_ms = kNever;

std::mutex mutex;  // For these two.
int guards = 0;
std::array<struct sigaction, kSignals.size()> earlier_actions;

// Launchers such as `timeout` deliver one signal twice in quick succession, which is no impatience.
void on_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  std::int64_t first_ms = kNever;
  if (first_signal_ms.compare_exchange_strong(first_ms, now_ms) || now_ms - first_ms < 1000) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

InterruptGuard::InterruptGuard() {
  const std::scoped_lock lock(mutex);
  if (guards++ > 0) return;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &action, &earlier_actions[i]);
  }
}

InterruptGuard::~InterruptGuard() {
  const std::scoped_lock lock(mutex);
  if (--guards > 0) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &earlier_actions[i], nullptr);
  }
  first_signal_ms = kNever;
}

bool InterruptGuard::interrupted() { return first_signal_ms != kNever; }

}  // namespace spool
