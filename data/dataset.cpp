#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/data/dataset.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/join.hpp>

namespace spool::data {
namespace {

void check_index(int64_t index, int64_t size) {
  check(index >= 0 && index < size, "TensorDataset: index {} is out of range for {} samples", index,
        size);
}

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
  std::vector<Tensor> inputs;
  std::vector<Tensor> targets;
  for (const int64_t index : indices) {
    auto [input, target] = get(index);
    check(input.defined(), "Dataset: sample {} has no input", index);
    check(inputs.empty() || input.shape() == inputs[0].shape(),
          "Dataset: samples {} and {} cannot share a batch, having shapes {} and {}; override "
          "get_batch() to pad them",
          indices[0], index, (inputs.empty() ? input : inputs[0]).shape(), input.shape());
    inputs.push_back(std::move(input));
    if (target.defined()) targets.push_back(std::move(target));
  }
  if (targets.empty()) return {stack(inputs)};
  check(targets.size() == inputs.size(), "Dataset: only some samples of a batch have a target");
  return {stack(inputs), stack(targets)};
}

TensorDataset::TensorDataset(const Tensor& inputs, const Tensor& targets) {
  check(inputs.defined() && inputs.dim() > 0, "TensorDataset: the inputs have no axis of samples");
  inputs_ = detach(inputs);
  if (!targets.defined()) return;
  check(targets.dim() > 0 && targets.size(0) == inputs.size(0),
        "TensorDataset: inputs {} and targets {} differ in their number of samples", inputs.shape(),
        targets.shape());
  targets_ = detach(targets);
}

Sample TensorDataset::get(int64_t index) const {
  check_index(index, size());
  return {inputs_[index], targets_.defined() ? targets_[index] : Tensor()};
}

Batch TensorDataset::get_batch(std::span<const int64_t> indices) const {
  for (const int64_t index : indices) check_index(index, size());
  return {gather_rows(inputs_, indices), gather_rows(targets_, indices)};
}

}  // namespace spool::data
