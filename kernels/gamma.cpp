#include <array>
#include <cmath>
#include <numbers>
#include <spool/kernels/gamma.hpp>
#include <vector>

namespace spool::kernels {
namespace {

// Derivative n of pi cot(pi x), which is a polynomial in that cotangent.
double cotangent_derivative(double x, int n) {
  const double cotangent = 1 / std::tan(std::numbers::pi * (x - std::round(x)));
  std::vector<double> terms{0, std::numbers::pi};
  for (int i = 0; i < n; ++i) {
    std::vector<double> next(terms.size() + 1);
    for (std::size_t k = 1; k < terms.size(); ++k) {
      const double term = -std::numbers::pi * static_cast<double>(k) * terms[k];
      next[k - 1] += term;
      next[k + 1] += term;
    }
    terms = std::move(next);
  }
  double total = 0;
  for (std::size_t k = terms.size(); k > 0; --k) total = total * cotangent + terms[k - 1];
  return total;
}

double inverse_power(double x, int n) {
  double power = 1 / x;
  for (int i = 1; i < n; ++i) power /= x;
  return power;
}

}  // namespace

double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

double log_gamma_derivative(double x, double order) {
  const int n = static_cast<int>(order);
  const double parity = n % 2 == 0 ? 1 : -1;
  if (x < 0) return parity * log_gamma_derivative(1 - x, order) - cotangent_derivative(x, n);

  // The result is -parity n! times the sum of (x + k)^-(n + 1) over all k. The first terms are
  // added up, and the Euler-Maclaurin formula gives the rest.
  double total = 0;
  while (x < 12 + n) total += inverse_power(x++, n + 1);
  double term = inverse_power(x, n + 1);
  total += term / 2 + (n == 0 ? -std::log(x) : inverse_power(x, n) / n);
  constexpr std::array kBernoulli{1 / 6.,  -1 / 30.,     1 / 42., -1 / 30.,
                                  5 / 66., -691 / 2730., 7 / 6.};
  term *= (n + 1) / (2 * x);
  for (int k = 2; const double bernoulli : kBernoulli) {
    total += bernoulli * term;
    term *= (n + k) * (n + k + 1) / ((k + 1) * (k + 2) * x * x);
    k += 2;
  }
  for (int i = 2; i <= n; ++i) total *= i;
  return -parity * total;
}

}  // namespace spool::kernels
