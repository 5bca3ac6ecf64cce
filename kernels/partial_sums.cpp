#include <spool/kernels/copy.hpp>
#include <spool/kernels/partial_sums.hpp>
#include <spool/kernels/reduce.hpp>

namespace spool::kernels {

PartialSums::PartialSums(Array total, const Strides& strides, int64_t tasks)
    : total_(std::move(total)), strides_(strides) {
  if (!total_.defined() || (tasks == 1 && total_.has_strides(strides))) return;
  parts_ = Array::empty({tasks, total_.numel()}, total_.dtype());
}

Array PartialSums::part(int64_t task) const {
  if (!total_.defined()) return {};
  std::byte* data = parts_.defined()
                        ? parts_.data() + task * total_.numel() * size_of(total_.dtype())
                        : total_.data();
  return Array::borrow(data, total_.shape(), strides_, total_.dtype());
}

void PartialSums::add_up() const {
  if (!parts_.defined()) return;
  const Array sums = parts_.size(0) == 1 ? parts_ : reduce(Fold::Sum, parts_, {0});
  copy(total_, sums.view(total_.shape(), strides_));
}

}  // namespace spool::kernels
