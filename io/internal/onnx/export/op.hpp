#pragma once

// What the mapping of one of Spool's ops onto ONNX nodes is written with.

#include <span>
#include <spool/autograd/observer.hpp>
#include <spool/io/internal/onnx/export/recording.hpp>
#include <spool/ops/ops.hpp>

namespace spool::io::onnx {

/// An op that has just run. A mapping that throws has it refused, with the message as the feature
/// that is lacking. So has one that leaves an attribute unread.
struct Op {
  /// The attribute `name`. Throws if the op has none such.
  template <class T>
  T get(std::string_view name) {
    const auto found = std::ranges::find(unread, name, &Attribute::name);
    check(found != unread.end(), "without {}", name);
    const T value = std::get<T>(found->value);
    unread.erase(found);
    return value;
  }
  int64_t integer(std::string_view name) { return get<int64_t>(name); }
  double number(std::string_view name) { return get<double>(name); }
  bool flag(std::string_view name) { return integer(name) != 0; }
  Dims dims(std::string_view name) { return get<Dims>(name); }

  bool has(std::size_t i) const { return i < tensors.size() && tensors[i].defined(); }
  const Shape& shape(std::size_t i) const { return tensors[i].shape(); }
  const Shape& result_shape() const { return results[0].shape(); }
  /// The dtype that the op computes in: its result's, but ONNX has no arithmetic on bool.
  DType dtype() const {
    return results[0].dtype() == DType::Bool ? DType::Int32 : results[0].dtype();
  }
  /// Input `i`, converted to dtype().
  Value operator[](std::size_t i) const { return graph.cast(inputs[i], dtype()); }
  /// `value` in dtype().
  Value scalar(double value) const { return graph.number(value, dtype()); }
  Value add(std::string_view type, const Values& operands, AttributeMap attributes = {}) const {
    return graph.add(type, operands, std::move(attributes));
  }
  /// `y` after the activation that the op has fused into it.
  Value activated(const Value& y) { return flag("relu") ? add("Relu", {y}) : y; }

  Recording& graph;
  const Values& inputs;
  const Tensors& tensors;  ///< The inputs as the op saw them.
  const Tensors& results;
  Attributes unread;
};

struct Mapping {
  std::string_view ops;  ///< Their names, with a space between two.
  /// Gives the results, in any dtype. Those that it leaves off the end are refused.
  Values (*map)(Op& op);
};
using Mappings = std::span<const Mapping>;

Mappings elementwise_mappings();
Mappings layer_mappings();
Mappings movement_mappings();
Mappings reduction_mappings();
Mappings sequence_mappings();

/// A string literal as a template argument.
template <std::size_t N>
struct Type {
  constexpr Type(const char (&literal)[N]) { std::ranges::copy(literal, text); }
  char text[N]{};
};

/// Maps an op without attributes onto the operator `kType`, which takes the same inputs.
template <Type kType>
Values direct(Op& op) {
  Values operands;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) operands.push_back(op[i]);
  return {op.add(kType.text, operands)};
}

/// A reduction of `x` over `axes`.
Value reduced(const Op& op, std::string_view type, const Value& x, const Dims& axes,
              bool keepdim = true);

}  // namespace spool::io::onnx
