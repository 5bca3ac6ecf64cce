#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/data/collate.hpp>
#include <spool/data/dataset.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/create.hpp>
#include <typeinfo>

namespace spool::data {
namespace {

Tensor gather_rows(const Tensor& tensor, std::span<const int64_t> indices) {
  if (!tensor.defined()) return {};
  const Array& from = tensor.array();
  const Array to = Array::empty(from.shape().replaced(0, std::ssize(indices)), from.dtype());
  const int64_t row_bytes = from.shape().erased(0).product() * size_of(from.dtype());
  const bool rows_are_runs = from.is_contiguous() && row_bytes > 0 && from.dtype() != DType::String;
  for (int64_t row = 0; row < to.size(0); ++row) {
    if (rows_are_runs) {
      std::memcpy(to.data() + row * row_bytes, from.data() + indices[row] * row_bytes, row_bytes);
    } else {
      kernels::copy(to.selected(0, row), from.selected(0, indices[row]));
    }
  }
  return Tensor(to);
}

}  // namespace

Batch Dataset::get_batch(std::span<const int64_t> indices) const {
  return stack_samples(get_samples(*this, indices));
}

TensorDataset::TensorDataset(const Tensor& inputs, const Tensor& targets,
                             std::vector<std::string> class_names)
    : class_names_(std::move(class_names)) {
  check(inputs.defined() && inputs.dim() > 0, "TensorDataset: the inputs have no axis of samples");
  inputs_ = detach(inputs);
  if (!targets.defined()) return;
  check(targets.dim() > 0 && targets.size(0) == inputs.size(0),
        "TensorDataset: inputs {} and targets {} differ in their number of samples", inputs.shape(),
        targets.shape());
  targets_ = detach(targets);
}

Sample TensorDataset::get(int64_t index) const {
  check_index("TensorDataset", index, size());
  return {inputs_[index], targets_.defined() ? targets_[index] : Tensor()};
}

Batch TensorDataset::get_batch(std::span<const int64_t> indices) const {
  for (const int64_t index : indices) check_index("TensorDataset", index, size());
  return {gather_rows(inputs_, indices), gather_rows(targets_, indices)};
}

bool TensorDataset::is_thread_safe() const { return typeid(*this) == typeid(TensorDataset); }

std::shared_ptr<const Dataset> AnyDataset::not_null(std::shared_ptr<const Dataset> dataset) {
  check(dataset != nullptr, "AnyDataset: the dataset is null");
  return dataset;
}

}  // namespace spool::data
