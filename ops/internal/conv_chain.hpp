#pragma once

#include <optional>
#include <spool/ops/internal/normalization.hpp>
#include <spool/ops/internal/plans.hpp>
#include <vector>

namespace spool {

/// Collects consecutive ops of a convolutional network, and runs them as one node. Only the results
/// of the convolutions go to memory: pooling, batch norm and ReLU happen on the way in and out of
/// them, forward and backward.
class ConvChain {
 public:
  explicit ConvChain(const Tensor& x) : x_(x), shape_(x.shape()) {}

  /// Each of these appends an op and returns true, or changes nothing and returns false. An op with
  /// bad arguments is among those refused, so that it reports them itself when it runs alone.
  bool add_conv(const Tensor& weight, const Tensor& bias, const ConvOptions& options);
  bool add_max_pool(int64_t axes, const Dims& size, const MaxPoolOptions& options);
  bool add_batch_norm(const NormArguments& arguments);
  bool add_relu();
  /// Only a ReLU can follow this one.
  bool add_sum_with(const Tensor& addend);

  /// Of the result so far.
  const Shape& shape() const { return shape_; }

  /// Needs at least one op.
  Tensor run() &&;

  /// A convolution and what follows it, in this order.
  struct Link {
    ConvOptions options;  ///< Its activation commutes with the pooling.
    kernels::ConvGeometry geometry;
    struct Pool {
      Dims size;
      MaxPoolOptions options;
      kernels::PoolWindows windows;
    };
    std::optional<Pool> pool = {};
    Shape shape = {};
    std::optional<BatchNormOptions> norm = {};  ///< In training, only the last can be without.
    Normalization normalization = {};
  };

 private:
  Tensor x_;
  Shape shape_;
  std::vector<Link> links_;
  std::vector<Tensor> parameters_;
  std::vector<NormArguments> norms_;
  Tensor addend_;
  bool ends_in_relu_ = false;
};

}  // namespace spool
