#include <cmath>
#include <numbers>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// Plain pointers pick the right overload, and cost less to compile than lambdas.
struct UnaryRow {
  const char* op;
  Tensor (*run)(const Tensor&);
  double (*expected)(double);
  double low = -2;
  double high = 2;
};

struct BinaryRow {
  const char* op;
  Tensor (*run)(const Operand&, const Operand&);
  double (*expected)(double, double);
  double low = -2;
  double high = 2;
};

using In = const Tensor&;

double truth(bool value) { return value ? 1 : 0; }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }

void add_all(OpTable& table, std::initializer_list<UnaryRow> rows) {
  for (const UnaryRow& row : rows) {
    table.add_unary(row.op, row.run, row.expected, row.low, row.high);
    table.add_error(row.op, [run = row.run] { run(empty({2}, DType::String)); }, {"string"});
  }
}

void add_unary_rows(OpTable& table) {
  add_all(
      table,
      {
          {"neg", neg, [](double x) { return -x; }},
          {"abs", abs, std::fabs},
          {"sign", sign, [](double x) { return std::copysign(1.0, x); }},
          {"step", [](In x) { return step(x, 0.25); }, [](double x) { return x > 0 ? 1 : 0.25; }},
          {"floor", floor, std::floor},
          {"ceil", ceil, std::ceil},
          {"round", round, std::nearbyint},
          {"clamp", [](In x) { return clamp(x, -1, 0.5); },
           [](double x) { return std::clamp(x, -1.0, 0.5); }},
          {"clamp", [](In x) { return clamp(x, {}, 1); },
           [](double x) { return std::min(x, 1.0); }},
          {"square", square, [](double x) { return x * x; }},
          {"sqrt", sqrt, std::sqrt, 0.1, 5},
          {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }, 0.3, 5},
          {"reciprocal", reciprocal, [](double x) { return 1 / x; }, 0.3, 5},
          {"exp", exp, std::exp},
          {"expm1", expm1, std::expm1},
          {"log", log, std::log, 0.1, 5},
          {"log1p", log1p, std::log1p, -0.8, 5},
          {"log2", log2, std::log2, 0.1, 5},
          {"log10", log10, std::log10, 0.1, 5},
          {"isnan", [](In x) { return isnan(x); }, [](double /*x*/) { return 0.0; }},
          {"isinf", [](In x) { return isinf(x); }, [](double /*x*/) { return 0.0; }},
          {"isfinite", [](In x) { return isfinite(x); }, [](double /*x*/) { return 1.0; }},
          {"sin", sin, std::sin, -9, 9},
          {"cos", cos, std::cos, -9, 9},
          {"tan", tan, std::tan, -1.2, 1.2},
          {"asin", asin, std::asin, -0.9, 0.9},
          {"acos", acos, std::acos, -0.9, 0.9},
          {"atan", atan, std::atan},
          {"sinh", sinh, std::sinh},
          {"cosh", cosh, std::cosh},
          {"tanh", tanh, std::tanh},
          {"asinh", asinh, std::asinh},
          {"acosh", acosh, std::acosh, 1.1, 5},
          {"atanh", atanh, std::atanh, -0.9, 0.9},
          {"erf", erf, std::erf},
          {"lgamma", lgamma, std::lgamma, 0.2, 20},
          {"lgamma", lgamma, std::lgamma, -2.8, -2.2},
      });
  table.add({"clamp",
             "between tensors",
             {{4, 5}, between(-1, 0, {5}), between(0.1, 1, {4, 1})},
             [](const Inputs& in) { return clamp(in[0], in[1], in[2]); },
             [](const Refs& in) {
               return elementwise(in, [](const auto& x) { return std::clamp(x[0], x[1], x[2]); });
             }});
  table.add_error("neg", [] { neg(ones({2}, DType::Bool)); }, {"bool"});
  table.add_error("floor", [] { floor(ones({2}, DType::Complex64)); }, {"complex64"});
  table.add_error("clamp", [] { clamp(ones({2}), {}); }, {"min", "max"});
}

void add_activation_rows(OpTable& table) {
  add_all(
      table,
      {
          {"relu", relu, [](double x) { return std::max(x, 0.0); }},
          {"relu6", relu6, [](double x) { return std::clamp(x, 0.0, 6.0); }, -4, 9},
          {"clipped_relu", [](In x) { return clipped_relu(x, 1); },
           [](double x) { return std::clamp(x, 0.0, 1.0); }},
          {"leaky_relu", [](In x) { return leaky_relu(x, 0.2); },
           [](double x) { return x > 0 ? x : 0.2 * x; }},
          {"elu", [](In x) { return elu(x, 0.7); },
           [](double x) { return x > 0 ? x : 0.7 * std::expm1(x); }},
          {"selu", selu,
           [](double x) {
             return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * std::expm1(x));
           }},
          {"gelu", [](In x) { return gelu(x); },
           [](double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); }, -5, 5},
          {"gelu", [](In x) { return gelu(x, "tanh"); },
           [](double x) {
             return x / 2 *
                    (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
           },
           -5, 5},
          {"silu", silu, [](double x) { return x * logistic(x); }, -5, 5},
          {"mish", mish, [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }, -5, 5},
          {"sigmoid", sigmoid, logistic},
          {"hardsigmoid", hardsigmoid, [](double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); },
           -5, 5},
          {"hardswish", hardswish, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); },
           -5, 5},
          {"logsigmoid", logsigmoid, [](double x) { return -std::log(1 + std::exp(-x)); }},
          {"softplus", [](In x) { return softplus(x, 2, 3); },
           [](double x) { return x > 1.5 ? x : std::log1p(std::exp(2 * x)) / 2; }},
      });
  for (const int64_t slopes : {1, 3}) {
    table.add({"prelu",
               std::to_string(slopes) + " slopes",
               {{2, 3, 5}, {slopes}},
               [](const Inputs& in) { return prelu(in[0], in[1]); },
               [](const Refs& in) {
                 return generate(in[0].shape, [&](const Index& i) {
                   return in[0][i] * (in[0][i] > 0 ? 1 : in[1][{i[1]}]);
                 });
               }});
  }
  table.add_error("prelu", [] { prelu(ones({2, 3}), ones({2})); }, {"[2]", "[2, 3]"});
  table.add_error("gelu", [] { gelu(ones({2}), "fast"); }, {"fast", "tanh"});
  table.add_error("clipped_relu", [] { clipped_relu(ones({2}), -1); }, {"-1"});
  table.add_error("softplus", [] { softplus(ones({2}), 0); }, {"beta"});
  table.add_error("logsigmoid", [] { logsigmoid(arange(2)); }, {"int64"});
}

void add_binary_rows(OpTable& table) {
  table.add({"lerp",
             "a weight per row",
             {{3, 4}, {4}, {3, 1}},
             [](const Inputs& in) { return lerp(in[0], in[1], in[2]); },
             [](const Refs& in) {
               return elementwise(in, [](const auto& v) { return std::lerp(v[0], v[1], v[2]); });
             }});
  for (const double weight : {0.25, 0.75}) {
    table.add_binary(
        "lerp", [=](const Operand& a, const Operand& b) { return lerp(a, b, weight); },
        [=](double a, double b) { return std::lerp(a, b, weight); });
  }
  table.add_error("lerp", [] { lerp(ones({2}), ones({2}), ones({3})); }, {"[2]", "[3]"});
  table.add_binary(
      "min", [](const Tensor& a, const Tensor& b) { return min(a, b); },
      [](double a, double b) { return std::min(a, b); });
  table.add_binary(
      "max", [](const Tensor& a, const Tensor& b) { return max(a, b); },
      [](double a, double b) { return std::max(a, b); });
  using Op = const Operand&;
  const std::initializer_list<BinaryRow> rows{
      {"add", add, [](double a, double b) { return a + b; }},
      {"sub", sub, [](double a, double b) { return a - b; }},
      {"mul", mul, [](double a, double b) { return a * b; }},
      {"div", div, [](double a, double b) { return a / b; }, 0.5, 3},
      {"add_n", [](Op a, Op b) { return add_n({a, b, a}); },
       [](double a, double b) { return a + b + a; }},
      {"scaled_add", [](Op a, Op b) { return scaled_add(2, a, -0.5, b); },
       [](double a, double b) { return 2 * a - b / 2; }},
      {"floor_divide", [](Op a, Op b) { return floor_divide(-a, b); },
       [](double a, double b) { return std::floor(-a / b); }, 0.5, 5},
      {"remainder", [](Op a, Op b) { return -a % b; },
       [](double a, double b) { return b - std::fmod(a, b); }, 0.5, 5},
      {"fmod", fmod, std::fmod, -5, -0.5},
      {"pow", pow, std::pow, 0.5, 3},
      {"atan2", atan2, std::atan2},
      {"squared_difference", squared_difference,
       [](double a, double b) { return (a - b) * (a - b); }},
      {"minimum", minimum, std::fmin},
      {"maximum", maximum, std::fmax},
      {"eq", eq, [](double a, double b) { return truth(a == b); }},
      {"ne", ne, [](double a, double b) { return truth(a != b); }},
      {"lt", lt, [](double a, double b) { return truth(a < b); }},
      {"le", le, [](double a, double b) { return truth(a <= b); }},
      {"gt", gt, [](double a, double b) { return truth(a > b); }},
      {"ge", ge, [](double a, double b) { return truth(a >= b); }},
      {"logical_and", [](Op a, Op b) { return logical_and(relu(a), b > 0); },
       [](double a, double b) { return truth(a > 0 && b > 0); }},
      {"logical_or", [](Op a, Op b) { return (a > 0) | (b > 0); },
       [](double a, double b) { return truth(a > 0 || b > 0); }},
      {"logical_xor", [](Op a, Op b) { return (a > 0) ^ (b > 0); },
       [](double a, double b) { return truth((a > 0) != (b > 0)); }},
  };
  for (const BinaryRow& row : rows) {
    table.add_binary(row.op, row.run, row.expected, row.low, row.high);
    table.add_error(row.op, [run = row.run] { run(ones({2, 3}), ones({4})); }, {"[2, 3]", "[4]"});
  }
  table.add_unary(
      "logical_not", [](In x) { return logical_not(relu(x)); },
      [](double x) { return truth(x <= 0); });
  for (const double exponent : {-1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 1.7}) {
    table.add_unary(
        "pow", [exponent](In x) { return pow(x, exponent); },
        [exponent](double x) { return std::pow(x, exponent); }, 0.5, 3);
  }
  table.add(
      {"mul",
       "many tiles",
       {{3, 130, 170}, {130, 1}},
       [](const Inputs& in) { return in[0] * in[1]; },
       [](const Refs& in) { return elementwise(in, [](const auto& x) { return x[0] * x[1]; }); }});
  table.add({"where",
             "one condition per row",
             {flags({6, 1}), {6, 5}, {5}},
             [](const Inputs& in) { return where(in[0], in[1], in[2]); },
             [](const Refs& in) {
               return elementwise(in, [](const auto& x) { return x[0] != 0 ? x[1] : x[2]; });
             }});

  table.add_error("add_n", [] { add_n({}); }, {"empty"});
  table.add_error("remainder", [] { arange(3) % 0; }, {"divided by zero"});
  table.add_error("pow", [] { pow(arange(3), -1); }, {"int64", "negative"});
  table.add_error("lt", [] { lt(ones({2}, DType::Complex64), 1); }, {"complex64"});
  table.add_error("operator&", [] { arange(3) & true; }, {"int64", "bool"});
  table.add_error("where", [] { where(ones({2}), 1, 2); }, {"float32", "bool"});
}

// complex64 is too coarse for finite differences, so math_test.cpp and the peer test have the
// gradients.
void add_complex_rows(OpTable& table) {
  const auto add = [&](const char* op, Tensor (*run)(In), double (*expected)(double, double)) {
    table.add({op,
               "of broadcast parts",
               {constant(-2, 2, {3, 5}), constant(-2, 2, {5})},
               [run](const Inputs& in) { return run(complex(in[0], in[1])); },
               [expected](const Refs& in) {
                 return elementwise(in, [&](const auto& x) { return expected(x[0], x[1]); });
               }});
  };
  add(
      "complex", [](In z) { return imag(z * Complex64(0, 1)); },
      [](double re, double /*im*/) { return re; });
  add("real", real, [](double re, double /*im*/) { return re; });
  add("imag", imag, [](double /*re*/, double im) { return im; });
  add("conj", [](In z) { return imag(conj(z)); }, [](double /*re*/, double im) { return -im; });
  table.add_error("imag", [] { imag(ones({1})); }, {"float32"});
  table.add_error("complex", [] { complex(ones({1}, DType::Complex64), 1); }, {"must be real"});
}

const OpFamily complex_family("complex", add_complex_rows);
const OpFamily unary_family("unary", add_unary_rows);
const OpFamily activation_family("activation", add_activation_rows);
const OpFamily binary_family("binary", add_binary_rows);

}  // namespace
}  // namespace spool::test
