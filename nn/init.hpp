#pragma once

// Initialisers. Each overwrites a floating-point tensor, without recording that, and returns it.

#include <spool/autograd/tensor.hpp>

namespace spool::nn::init {

/// `value` everywhere.
Tensor constant(const Tensor& tensor, double value);
/// Fills with zeros.
inline Tensor zeros(const Tensor& tensor) { return constant(tensor, 0); }
/// Fills with ones.
inline Tensor ones(const Tensor& tensor) { return constant(tensor, 1); }
/// Uniform between `a` and `b`.
Tensor uniform(const Tensor& tensor, double a = 0, double b = 1);
/// Normal with the given `mean` and standard deviation.
Tensor normal(const Tensor& tensor, double mean = 0, double std = 1);
/// The part of that distribution which lies between the values `a` and `b`.
Tensor trunc_normal(const Tensor& tensor, double mean = 0, double std = 1, double a = -2,
                    double b = 2);

// The rest take a weight [out, in, ...]. Its fan-in and fan-out are `in` and `out`, each times the
// product of the further sizes.

/// The activation that follows a layer.
enum class Nonlinearity : std::uint8_t { Linear, Sigmoid, Tanh, ReLU, LeakyReLU, SELU };

/// The factor on a weight's standard deviation that makes up for `nonlinearity`.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

/// Glorot and Bengio (2010): a variance of gain^2 * 2 / (fan-in + fan-out).
Tensor xavier_uniform(const Tensor& weight, double gain = 1);
/// A normal distribution of the same variance.
Tensor xavier_normal(const Tensor& weight, double gain = 1);

/// Whether an initialiser keeps the scale of the activations or of the gradients.
enum class FanMode : std::uint8_t { FanIn, FanOut };

/// Options of the Kaiming initialisers. The defaults suit ReLU.
struct KaimingOptions {
  double a = 0;                                         ///< The negative slope of a leaky ReLU.
  FanMode mode = FanMode::FanIn;                        ///< Which fan divides the variance.
  Nonlinearity nonlinearity = Nonlinearity::LeakyReLU;  ///< Gives the gain.
};

/// He et al. (2015): a variance of gain^2 / fan.
Tensor kaiming_uniform(const Tensor& weight, const KaimingOptions& options = {});
/// A normal distribution of the same variance.
Tensor kaiming_normal(const Tensor& weight, const KaimingOptions& options = {});

/// LeCun et al. (1998): a variance of 1 / fan-in.
Tensor lecun_uniform(const Tensor& weight);
/// A normal distribution of the same variance.
Tensor lecun_normal(const Tensor& weight);

/// Saxe et al. (2014): `gain` times a random matrix [out, fan-in] with orthonormal rows or columns,
/// whichever are fewer.
Tensor orthogonal(const Tensor& weight, double gain = 1);

}  // namespace spool::nn::init
