#pragma once

#include <chrono>
#include <iosfwd>
#include <map>
#include <spool/autograd/observer.hpp>
#include <string>

namespace spool {

/// What one op has cost.
struct OpProfile {
  /// One direction's share.
  struct Cost {
    int64_t calls = 0;   ///< How often it ran.
    double seconds = 0;  ///< By the wall clock, over all calls.
  };

  /// The time in both directions.
  double seconds() const { return forward.seconds + backward.seconds; }

  std::string name;  ///< As Function::name() gives it.
  Cost forward;      ///< Recorded or not.
  Cost backward;     ///< Zero if no gradient passed through it.
};

/// Counts and times the ops that run on this thread during its lifetime. An op's time includes
/// that of the ops that it runs inside itself.
class Profiler final : public Observer {
 public:
  /// One entry per op, the costliest first.
  std::vector<OpProfile> ops() const;

  void before(const OpCall& call) override;
  void after(const OpCall& call, const Tensors& results) override;

 private:
  // Mutable, so that a profiler can be declared const like NoGrad.
  mutable std::map<std::string, OpProfile, std::less<>> ops_;
  mutable std::chrono::steady_clock::time_point start_;
};

/// Prints ops() as a table.
std::ostream& operator<<(std::ostream& stream, const Profiler& profiler);

}  // namespace spool
