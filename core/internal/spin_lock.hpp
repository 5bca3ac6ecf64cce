#pragma once

#include <atomic>
#include <thread>

namespace spool {

/// Holds a flag for one scope, and keeps other threads out meanwhile. It is for locks that threads
/// seldom meet at, where a mutex would cost every small op twice as much.
class SpinLock {
 public:
  explicit SpinLock(std::atomic<bool>& locked) : locked_(locked) {
    while (locked_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& locked_;
};

}  // namespace spool
