#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/optim/internal/update_pass.hpp>

namespace spool::optim {
namespace {

thread_local std::vector<kernels::UpdateTask> tasks;  // Kept between steps for its memory.

}  // namespace

UpdatePass::UpdatePass() { tasks.clear(); }

void UpdatePass::add(const kernels::UpdateRule& rule, const Array& parameter, const Array& grad,
                     const std::array<void*, 3>& state) {
  parameter.mark_written();
  const DType dtype = kernels::compute_type(parameter.dtype());
  if (parameter.dtype() == dtype && parameter.has_strides(grad.strides())) {
    tasks.push_back({rule, dtype, parameter.numel(), parameter.data(), grad.data(), state});
    return;
  }
  const Array dense = Array::empty_like(parameter, dtype);
  kernels::copy(dense, parameter);
  const Array dense_grad = kernels::with_layout(grad, dense.strides(), dtype);
  stand_ins_.push_back({parameter, dense, dense_grad});
  tasks.push_back({rule, dtype, dense.numel(), dense.data(), dense_grad.data(), state});
}

void UpdatePass::run() {
  kernels::update(tasks);
  for (const StandIn& stand_in : stand_ins_) kernels::copy(stand_in.original, stand_in.parameter);
}

}  // namespace spool::optim
