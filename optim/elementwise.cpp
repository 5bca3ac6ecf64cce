#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/optimizer.hpp>
#include <spool/optim/elementwise.hpp>

namespace spool::optim {
namespace {

// A parameter with gaps or of 16 bits is updated in a dense float copy.
struct StandIn {
  Array original;
  Array parameter;
  Array grad;
};

StandIn stand_in_for(const Array& parameter, const Array& grad) {
  const Array dense = Array::empty_like(parameter, kernels::compute_type(parameter.dtype()));
  kernels::copy(dense, parameter);
  return {parameter, dense, kernels::with_layout(grad, dense.strides(), dense.dtype())};
}

}  // namespace

void Elementwise::update(std::span<const Due> due) {
  thread_local std::vector<kernels::UpdateTask> tasks;  // Kept between steps for its memory.
  tasks.clear();
  std::vector<StandIn> stand_ins;
  kernels::UpdateRule current;
  const Slot* previous = nullptr;
  for (const auto& [slot, gradient] : due) {
    if (previous == nullptr || slot.group != previous->group || slot.steps != previous->steps) {
      current = rule(slot.group, slot.steps);
    }
    previous = &slot;

    const Array* parameter = &slot.parameter.array();
    const Array* grad = &gradient.array();  // Always dense.
    parameter->mark_written();
    if (parameter->dtype() < DType::Float32 || !parameter->has_strides(grad->strides())) {
      const StandIn& stand_in = stand_ins.emplace_back(stand_in_for(*parameter, *grad));
      parameter = &stand_in.parameter;
      grad = &stand_in.grad;
    }
    std::array<void*, 3> state{};
    for (std::size_t k = 0; k < state.size(); ++k) {
      if (slot.state[k].defined()) state[k] = slot.state[k].array().data();
    }
    tasks.push_back(
        {current, parameter->dtype(), parameter->numel(), parameter->data(), grad->data(), state});
  }
  kernels::update(tasks);
  for (const StandIn& stand_in : stand_ins) kernels::copy(stand_in.original, stand_in.parameter);
}

}  // namespace spool::optim
