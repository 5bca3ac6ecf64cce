#include <spool/optim/elementwise.hpp>
#include <spool/optim/internal/update_pass.hpp>

namespace spool::optim {

void Elementwise::update(std::span<const Due> due) {
  UpdatePass pass;
  kernels::UpdateRule current;
  const Slot* previous = nullptr;
  for (const auto& [slot, grad] : due) {
    // Working out a rule costs more than a small parameter's whole update.
    if (previous == nullptr || slot.group != previous->group || slot.steps != previous->steps) {
      current = rule(slot.group, slot.steps + 1);
    }
    previous = &slot;
    std::array<void*, 3> state{};
    for (std::size_t k = 0; k < state.size(); ++k) {
      if (slot.state[k].defined()) state[k] = slot.state[k].array().data();
    }
    pass.add(current, slot.parameter.array(), grad.array(), state);
  }
  pass.run();
}

}  // namespace spool::optim
