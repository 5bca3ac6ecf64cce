#pragma once

#include <spool/nn/module.hpp>
#include <spool/ops/pool.hpp>

namespace spool::nn {

/// max_pool2d() as a layer.
class MaxPool2d : public Layer {
 public:
  explicit MaxPool2d(const Ints& kernel_size, const MaxPoolOptions& options = {});
  Tensor forward(const Tensor& x) override;

 protected:
  Role role() const override;
  std::unique_ptr<Module> rebuild() const override;

 private:
  Ints kernel_size_;
  MaxPoolOptions options_;
};

/// avg_pool2d() as a layer.
class AvgPool2d : public Layer {
 public:
  explicit AvgPool2d(const Ints& kernel_size, const AvgPoolOptions& options = {});
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Ints kernel_size_;
  AvgPoolOptions options_;
};

/// adaptive_avg_pool2d() as a layer.
class AdaptiveAvgPool2d : public Layer {
 public:
  explicit AdaptiveAvgPool2d(const Ints& output_size);
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Ints output_size_;
};

}  // namespace spool::nn
