#pragma once

// Layers that zero parts of their input at random, in training mode only. What is left is scaled by
// 1 / (1 - p), which keeps its expected value.

#include <spool/nn/module.hpp>

namespace spool::nn {

/// dropout() as a layer: it zeroes each element with probability `p`.
class Dropout : public Layer {
 public:
  /// `p` is between 0 and 1.
  explicit Dropout(double p = 0.5);
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return true; }

 private:
  double p_;
};

/// Zeroes each channel of each sample of [N, C, H, W], or of [N, C, L], with probability `p`.
class Dropout2d : public Layer {
 public:
  /// `p` is between 0 and 1.
  explicit Dropout2d(double p = 0.5);
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return true; }

 private:
  double p_;
};

/// Zeroes the output of a residual branch with probability `p` (Huang et al., 2016).
class StochasticDepth : public Layer {
 public:
  /// Whether each sample has its own draw, or the batch has one.
  enum class Mode : std::uint8_t { Row, Batch };

  /// `p` is between 0 and 1.
  explicit StochasticDepth(double p, Mode mode = Mode::Row);
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return true; }

 private:
  double p_;
  Mode mode_;
};

}  // namespace spool::nn
