#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/observer.hpp>

namespace spool {
namespace {

thread_local Observer* innermost = nullptr;

struct HideObservers {
  Observer* hidden = std::exchange(innermost, nullptr);
  ~HideObservers() { innermost = hidden; }
};

}  // namespace

Observer::Observer() : outer_(std::exchange(innermost, this)) {}

Observer::~Observer() { innermost = outer_; }

bool Observer::is_watching() { return innermost != nullptr; }

Tensors run_observed(Function& op, bool is_backward, const Tensors& inputs) {
  const auto run = [&] { return is_backward ? op.backward(inputs) : op.forward(inputs); };
  if (innermost == nullptr) return run();

  const HideObservers observers;
  const OpCall call{op, is_backward, inputs};
  for (Observer* each = observers.hidden; each != nullptr; each = each->outer_) each->before(call);
  Tensors results = run();
  for (Observer* each = observers.hidden; each != nullptr; each = each->outer_) {
    each->after(call, results);
  }
  return results;
}

}  // namespace spool
