#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <vector>

namespace spool::data {

/// An input and what a model should make of it. The target is undefined in unlabelled data.
struct Sample {
  Tensor input;        ///< Has no batch axis, except in a Batch.
  Tensor target = {};  ///< For a class, an integer scalar.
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
  /// The name of each class, by target. Empty if they have none.
  virtual std::vector<std::string> class_names() const { return {}; }
  /// Whether several threads may fetch samples at once, ahead of their use. Return true to let a
  /// loader prefetch. Ops that draw from default_generator() are safe: each sample gets its own.
  virtual bool is_thread_safe() const { return false; }
};

/// The rows of tensors in memory. It shares their elements but not their history.
class TensorDataset : public Dataset {
 public:
  /// `inputs` is [N, ...], and so is `targets` unless it is undefined.
  explicit TensorDataset(const Tensor& inputs, const Tensor& targets = {},
                         std::vector<std::string> class_names = {});

  /// These are as for any Dataset. A sample is a view of its row.
  int64_t size() const override { return inputs_.size(0); }
  Sample get(int64_t index) const override;
  Batch get_batch(std::span<const int64_t> indices) const override;
  std::vector<std::string> class_names() const override { return class_names_; }
  /// True, but not for a derived class, which may have added anything.
  bool is_thread_safe() const override;

  /// All inputs, as [N, ...].
  const Tensor& inputs() const { return inputs_; }
  /// All targets, as [N, ...]; undefined if there are none.
  const Tensor& targets() const { return targets_; }

 private:
  Tensor inputs_;
  Tensor targets_;
  std::vector<std::string> class_names_;
};

/// A handle to a dataset of any type, which it stands in for. Copies share that dataset.
class AnyDataset final : public Dataset {
 public:
  /// Shares `dataset`.
  template <std::derived_from<Dataset> D>
  AnyDataset(std::shared_ptr<D> dataset) : dataset_(not_null(std::move(dataset))) {}
  /// Keeps a copy of `dataset`.
  template <std::derived_from<Dataset> D>
  AnyDataset(D dataset) : dataset_(std::make_shared<const D>(std::move(dataset))) {}

  /// These ask the dataset.
  int64_t size() const override { return dataset_->size(); }
  Sample get(int64_t index) const override { return dataset_->get(index); }
  Batch get_batch(std::span<const int64_t> indices) const override {
    return dataset_->get_batch(indices);
  }
  std::vector<std::string> class_names() const override { return dataset_->class_names(); }
  bool is_thread_safe() const override { return dataset_->is_thread_safe(); }

 private:
  static std::shared_ptr<const Dataset> not_null(std::shared_ptr<const Dataset> dataset);

  std::shared_ptr<const Dataset> dataset_;
};

}  // namespace spool::data
