#include <algorithm>
#include <ostream>
#include <spool/autograd/profiler.hpp>
#include <spool/core/internal/check.hpp>

namespace spool {

void Profiler::before(const OpCall& /*call*/) { start_ = std::chrono::steady_clock::now(); }

void Profiler::after(const OpCall& call, const Tensors& /*results*/) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  OpProfile& op = ops_[std::string(call.op.name())];
  op.name = call.op.name();
  OpProfile::Cost& cost = call.is_backward ? op.backward : op.forward;
  ++cost.calls;
  cost.seconds += elapsed.count();
}

std::vector<OpProfile> Profiler::ops() const {
  std::vector<OpProfile> ops;
  ops.reserve(ops_.size());
  for (const auto& [name, op] : ops_) ops.push_back(op);
  std::ranges::stable_sort(ops, std::greater<>(), &OpProfile::seconds);
  return ops;
}

std::ostream& operator<<(std::ostream& stream, const Profiler& profiler) {
  const std::vector<OpProfile> ops = profiler.ops();
  double total = 0;
  for (const OpProfile& op : ops) total += op.seconds();
  stream << format_message("{:<28} {:>8} {:>11} {:>8} {:>11} {:>6}\n", "op", "calls", "forward ms",
                           "calls", "backward ms", "share");
  for (const OpProfile& op : ops) {
    stream << format_message("{:<28} {:>8} {:>11.3f} {:>8} {:>11.3f} {:>5.1f}%\n", op.name,
                             op.forward.calls, 1e3 * op.forward.seconds, op.backward.calls,
                             1e3 * op.backward.seconds, total > 0 ? 100 * op.seconds() / total : 0);
  }
  return stream;
}

}  // namespace spool
