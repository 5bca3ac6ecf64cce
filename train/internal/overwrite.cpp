#include <cstring>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/train/internal/overwrite.hpp>
#include <spool/train/internal/ranks.hpp>

namespace spool::distributed {
namespace {

int64_t bytes_of(const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); }

}  // namespace

Overwrite::Overwrite(Lane lane, std::vector<Tensor> tensors)
    : lane_(lane), tensors_(std::move(tensors)) {
  std::erase_if(tensors_, [](const Tensor& x) { return x.dtype() == DType::String; });
  int64_t bytes = 0;
  for (const Tensor& tensor : tensors_) {
    offsets_.push_back(bytes);
    bytes += round_up(bytes_of(tensor), 8);
  }
  message_ = Array::empty({bytes}, DType::UInt8);
  for (std::size_t i = 0; rank() == 0 && i < tensors_.size(); ++i) {
    kernels::copy(place_of(i), tensors_[i].array());
  }
  transport().start_broadcast(lane, message_, 0);
}

Array Overwrite::place_of(std::size_t i) const {
  const Shape& shape = tensors_[i].shape();
  return Array::borrow(message_.data() + offsets_[i], shape, contiguous_strides(shape),
                       tensors_[i].dtype());
}

// A constant such as a mask is left alone, since a graph may have saved it.
void Overwrite::finish() const {
  wait_for(lane_);
  for (std::size_t i = 0; rank() != 0 && i < tensors_.size(); ++i) {
    const Array& own = tensors_[i].array();
    const Array wanted = place_of(i);
    if (std::memcmp(kernels::contiguous(own).data(), wanted.data(), bytes_of(tensors_[i])) != 0) {
      kernels::copy(own, wanted);
      own.mark_written();
    }
  }
}

}  // namespace spool::distributed
