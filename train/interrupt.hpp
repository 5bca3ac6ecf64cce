#pragma once

namespace spool {

/// While one exists, Ctrl-C and SIGTERM only raise a flag, so that a loop can save its work first.
/// Another signal, a second or more after the first, ends the process at once.
class InterruptGuard {
 public:
  /// The first one installs the signal handlers. Guards may nest.
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  /// The last one to go lowers the flag, and puts the earlier signal handlers back.
  ~InterruptGuard();

  /// Whether a signal has come.
  static bool interrupted();
};

}  // namespace spool
