#pragma once

#include <span>
#include <spool/autograd/tensor.hpp>

namespace spool::data {

/// An input and what a model should make of it. The target is undefined in unlabelled data.
struct Sample {
  Tensor input;
  Tensor target = {};
};

/// Samples stacked along a new first axis.
using Batch = Sample;

/// Samples by index. A dataset of your own needs only size() and get().
class Dataset {
 public:
  virtual ~Dataset() = default;

  /// The number of samples.
  virtual int64_t size() const = 0;
  /// The sample at `index`, which is in [0, size()).
  virtual Sample get(int64_t index) const = 0;
  /// The samples at `indices`, stacked. Override it to pad them, or to fetch many at less cost.
  virtual Batch get_batch(std::span<const int64_t> indices) const;
};

/// The rows of tensors in memory. It shares their elements but not their history.
class TensorDataset : public Dataset {
 public:
  /// `inputs` is [N, ...], and so is `targets` unless it is undefined.
  explicit TensorDataset(const Tensor& inputs, const Tensor& targets = {});

  int64_t size() const override { return inputs_.size(0); }
  Sample get(int64_t index) const override;
  Batch get_batch(std::span<const int64_t> indices) const override;

  /// All inputs, as [N, ...].
  const Tensor& inputs() const { return inputs_; }
  /// All targets, as [N, ...]; undefined if there are none.
  const Tensor& targets() const { return targets_; }

 private:
  Tensor inputs_;
  Tensor targets_;
};

}  // namespace spool::data
