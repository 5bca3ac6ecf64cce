#include <ranges>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/train/internal/gradient_buckets.hpp>
#include <spool/train/internal/ranks.hpp>

namespace spool::distributed {
namespace {

// Several buckets let sending overlap backward, and large ones hide the network's latency.
int64_t capacity_for(const std::vector<Tensor>& parameters) {
  int64_t elements = 0;
  for (const Tensor& parameter : parameters) elements += parameter.numel();
  return std::clamp<int64_t>(elements / 8, 16 << 10, 4 << 20);
}

// Like the parameter's, so that optimizers walk both as one.
Strides gradient_strides(const Array& parameter) {
  return parameter.is_dense() ? parameter.strides() : contiguous_strides(parameter.shape());
}

}  // namespace

GradientBuckets::GradientBuckets(const std::vector<Tensor>& parameters)
    : users_(kernels::full({std::ssize(parameters)}, 0, DType::Float32)) {
  const int64_t capacity = capacity_for(parameters);
  for (const Tensor& each : std::views::reverse(parameters)) {
    const DType dtype = kernels::compute_type(each.dtype());
    if (buckets_.empty() || buckets_.back().dtype != dtype ||
        buckets_.back().elements + each.numel() > capacity) {
      buckets_.push_back({dtype, slots_.size()});
    }
    slot_of_[each.impl().edge.node.get()] = slots_.size();
    slots_.push_back({each, buckets_.size() - 1, buckets_.back().elements});
    buckets_.back().elements += each.numel();
    buckets_.back().last = slots_.size();
  }
}

bool GradientBuckets::expect(const Function& leaf) {
  const auto found = slot_of_.find(&leaf);
  if (found == slot_of_.end()) return false;
  ++buckets_[slots_[found->second].bucket].awaited;
  return true;
}

void GradientBuckets::add(const Function& leaf, const Tensor& grad) {
  Slot& slot = slots_[slot_of_.at(&leaf)];
  slot.grad = grad;
  --buckets_[slot.bucket].awaited;
}

Array GradientBuckets::place_of(const Slot& slot, const Array& bucket) {
  const Array& parameter = slot.parameter.array();
  return bucket.view(parameter.shape(), gradient_strides(parameter), slot.offset);
}

Array GradientBuckets::pack(const Bucket& bucket) const {
  // A large gradient has a bucket to itself, and is sent from where it is.
  if (const Slot& only = slots_[bucket.first];
      bucket.last == bucket.first + 1 && only.grad.defined() && !only.parameter.grad().defined()) {
    return kernels::with_layout(only.grad.array(), gradient_strides(only.parameter.array()),
                                bucket.dtype);
  }
  const Array packed = Array::empty({bucket.elements}, bucket.dtype);
  for (std::size_t i = bucket.first; i < bucket.last; ++i) {
    const Tensor& grad = slots_[i].grad;
    const Array place = place_of(slots_[i], packed);
    if (const Tensor earlier = slots_[i].parameter.grad(); earlier.defined()) {
      kernels::map(kernels::div, place,
                   {earlier.array(), kernels::full({}, world_size(), bucket.dtype)});
      if (grad.defined()) kernels::map(kernels::add, place, {place, grad.array()});
    } else if (grad.defined()) {
      kernels::copy(place, grad.array());
    } else {
      kernels::fill(place, 0);
    }
  }
  return packed;
}

void GradientBuckets::advance() {
  for (; sent_ < buckets_.size() && buckets_[sent_].awaited == 0; ++sent_) {
    Bucket& bucket = buckets_[sent_];
    Array packed = pack(bucket);
    for (std::size_t i = bucket.first; i < bucket.last; ++i) {
      const bool is_used = slots_[i].grad.defined() || slots_[i].parameter.grad().defined();
      users_.data<float>()[i] = is_used ? 1 : 0;
      slots_[i].grad = Tensor();
    }
    bucket.sum = transport().start_reduce(Lane::Gradients, std::move(packed), ReduceOp::Sum);
    if (sent_ + 1 < buckets_.size()) continue;
    users_ = transport().start_reduce(Lane::Gradients, std::move(users_), ReduceOp::Sum);
  }
  transport().poll(Lane::Gradients);
}

void GradientBuckets::deliver() {
  wait_for(Lane::Gradients);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (users_.data<float>()[i] == 0) continue;  // So optimizers skip it, as in one process.
    const Slot& slot = slots_[i];
    const Array sum = place_of(slot, buckets_[slot.bucket].sum);
    Tensor& grad = Leaf::at(slot.parameter.impl().edge)->grad;
    if (grad.defined()) {
      kernels::copy(grad.array(), sum);
      grad.array().mark_written();
    } else {
      grad = Tensor(kernels::with_dtype(sum, slot.parameter.dtype()));
    }
  }
}

}  // namespace spool::distributed
