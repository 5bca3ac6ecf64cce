#pragma once

namespace spool::kernels {

/// log |gamma(x)|. Unlike std::lgamma it writes no global, so threads may share it.
double log_gamma(double x);

/// Derivative `order + 1` of log_gamma, for a whole `order`: digamma, trigamma and so on.
double log_gamma_derivative(double x, double order);

}  // namespace spool::kernels
