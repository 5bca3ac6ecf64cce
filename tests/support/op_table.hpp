#pragma once

// The table of op cases. Each file in ops/cases/ adds the rows of one family, and
// ops/table_test.cpp puts every row through the value, gradient and thread checks.

#include <spool/ops/ops.hpp>
#include <string>

#include "support/reference.hpp"

namespace spool::test {

using Inputs = std::vector<Tensor>;

/// How to draw one input of a case.
struct Input {
  enum class Kind : std::uint8_t { Real, Constant, Integer, Bool };

  /// Uniform in [-2, 2), with a gradient.
  Input(std::initializer_list<int64_t> shape) : shape(shape) {}
  Input(const Shape& shape) : shape(shape) {}

  Shape shape;
  Kind kind = Kind::Real;
  double low = -2;
  double high = 2;
};

/// A real input without axes.
inline const Input kScalar = Shape();
/// Uniform in [low, high), with a gradient.
Input between(double low, double high, const Shape& shape);
/// The same without a gradient.
Input constant(double low, double high, const Shape& shape);
/// int64 in [low, high).
Input integers(int64_t low, int64_t high, const Shape& shape);
/// Random bools.
Input flags(const Shape& shape);

/// One call of an op. It runs in float32 and float64, on contiguous, transposed, strided and
/// broadcast inputs, on every SIMD target. A real result gets first and second gradient checks.
struct OpCase {
  std::string op;    ///< The public function.
  std::string note;  ///< What tells this row from the op's others.
  std::vector<Input> inputs;
  std::function<Tensor(const Inputs&)> run;
  std::function<Ref(const Refs&)> expected;
  double tolerance = 1e-5;        ///< In float32, as check_close takes it.
  bool second_derivative = true;  ///< If not, asking for one must throw.
};

/// A call that must throw an Error that contains the op's name and each of `fragments`.
struct ErrorCase {
  std::string op;
  std::function<void()> run;
  std::vector<std::string_view> fragments;
};

struct OpTable {
  void add(OpCase row) { cases.push_back(std::move(row)); }
  void add_error(std::string op, std::function<void()> run,
                 std::vector<std::string_view> fragments) {
    errors.push_back({std::move(op), std::move(run), std::move(fragments)});
  }
  /// Rows for an elementwise function on [low, high): a few shapes, a scalar and an empty tensor.
  void add_unary(const std::string& op, const std::function<Tensor(const Tensor&)>& run,
                 const std::function<double(double)>& expected, double low = -2, double high = 2);
  /// The same for two operands, which also broadcast.
  void add_binary(const std::string& op,
                  const std::function<Tensor(const Operand&, const Operand&)>& run,
                  const std::function<double(double, double)>& expected, double low = -2,
                  double high = 2);

  std::vector<OpCase> cases;
  std::vector<ErrorCase> errors;
};

/// Define one at namespace scope to add a family's rows.
struct OpFamily {
  OpFamily(const char* name, void (*add_rows)(OpTable&)) noexcept;

  /// Every family in the program, in order of name.
  static std::vector<const OpFamily*> all();

  const char* name;
  void (*add_rows)(OpTable&);
  const OpFamily* next;
};

/// The ways in which an input can lie in memory.
enum class Layout : std::uint8_t { Contiguous, Transposed, ChannelsLast, Strided, Broadcast };

/// Seeded inputs for `row`, with `real` as the floating-point dtype. All but the broadcast layout
/// hold the same values, which float32 represents exactly.
Inputs draw_inputs(const OpCase& row, DType real, Layout layout);

}  // namespace spool::test
