#include "support/op_table.hpp"

#include <cmath>
#include <random>

namespace spool::test {
namespace {

constinit const OpFamily* last_family = nullptr;

Input drawn_as(Input::Kind kind, double low, double high, const Shape& shape) {
  Input input(shape);
  input.kind = kind;
  input.low = low;
  input.high = high;
  return input;
}

// An array of `shape` with the given layout. A broadcast one repeats along its first axis.
Array allocate(const Shape& shape, DType dtype, Layout layout) {
  const int64_t rank = shape.size();
  if (rank == 0 || layout == Layout::Contiguous) return Array::empty(shape, dtype);
  if (layout == Layout::Broadcast) return Array::empty(shape.erased(0), dtype).broadcast_to(shape);
  if (layout == Layout::Strided) {
    Shape larger = shape.replaced(rank - 1, 2 * shape.back());
    ++larger[0];
    const Array sparse = Array::empty(larger, dtype).sliced(rank - 1, 0, shape.back(), 2);
    return sparse.sliced(0, shape[0] - 1, shape[0], -1);
  }
  Dims order = Dims::iota(rank);
  std::ranges::reverse(order);
  const bool channels_last = layout == Layout::ChannelsLast && rank > 1;
  return Array::empty(
      shape, channels_last ? channels_last_strides(shape) : dense_strides(shape, order), dtype);
}

}  // namespace

Input between(double low, double high, const Shape& shape) {
  return drawn_as(Input::Kind::Real, low, high, shape);
}

Input constant(double low, double high, const Shape& shape) {
  return drawn_as(Input::Kind::Constant, low, high, shape);
}

Input integers(int64_t low, int64_t high, const Shape& shape) {
  return drawn_as(Input::Kind::Integer, static_cast<double>(low), static_cast<double>(high), shape);
}

Input flags(const Shape& shape) { return drawn_as(Input::Kind::Bool, 0, 2, shape); }

void OpTable::add_unary(const std::string& op, const std::function<Tensor(const Tensor&)>& run,
                        const std::function<double(double)>& expected, double low, double high) {
  for (const Shape& shape : {Shape{3, 5, 7}, Shape{}, Shape{0, 3}}) {
    add({op,
         to_string(shape),
         {between(low, high, shape)},
         [run](const Inputs& in) { return run(in[0]); },
         [expected](const Refs& in) {
           return elementwise(in, [&](const std::vector<double>& x) { return expected(x[0]); });
         }});
  }
}

void OpTable::add_binary(const std::string& op,
                         const std::function<Tensor(const Operand&, const Operand&)>& run,
                         const std::function<double(double, double)>& expected, double low,
                         double high) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{5, 7}, {5, 7}}, {{3, 1}, {1, 4}}, {{2, 3, 5}, {3, 1}}, {{}, {19}}, {{}, {}}, {{0, 3}, {3}}};
  for (const auto& [a, b] : shapes) {
    add({op,
         to_string(a) + " with " + to_string(b),
         {between(low, high, a), between(low, high, b)},
         [run](const Inputs& in) { return run(in[0], in[1]); },
         [expected](const Refs& in) {
           return elementwise(in,
                              [&](const std::vector<double>& x) { return expected(x[0], x[1]); });
         }});
  }
}

OpFamily::OpFamily(const char* name, void (*add_rows)(OpTable&)) noexcept
    : name(name), add_rows(add_rows), next(std::exchange(last_family, this)) {}

std::vector<const OpFamily*> OpFamily::all() {
  std::vector<const OpFamily*> families;
  for (const OpFamily* family = last_family; family != nullptr; family = family->next) {
    families.push_back(family);
  }
  std::ranges::sort(families, {},
                    [](const OpFamily* family) { return std::string_view(family->name); });
  return families;
}

Inputs draw_inputs(const OpCase& row, DType real, Layout layout) {
  std::mt19937 bits(20240229);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  Inputs inputs;
  for (const Input& input : row.inputs) {
    const bool whole = input.kind == Input::Kind::Integer || input.kind == Input::Kind::Bool;
    const DType whole_type = input.kind == Input::Kind::Bool ? DType::Bool : DType::Int64;
    const Array array = allocate(input.shape, whole ? whole_type : real, layout);
    for_each_index(input.shape, [&](const Index& index) {
      const double value =
          input.low + (input.high - input.low) * static_cast<double>(bits()) * 0x1p-32;
      int64_t offset = 0;
      for (int64_t axis = 0; axis < index.size(); ++axis)
        offset += index[axis] * array.stride(axis);
      visit_dtype(array.dtype(), [&]<class T> {
        if constexpr (std::is_constructible_v<T, float>) {
          array.data<T>()[offset] =
              static_cast<T>(static_cast<float>(whole ? std::floor(value) : value));
        }
      });
    });
    inputs.emplace_back(array);
  }
  return inputs;
}

}  // namespace spool::test
