#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

// The constants that Spool can hold have become weights by now.
Kernel refuse_constant(Setup& node) {
  fail("with {}", node.unread.empty() ? "no value" : listed(node.unread));
}

Kernel map_constant_of_shape(Setup& node) {
  const Tensor value = node.find<Tensor>("value").value_or(zeros({}));
  check(value.defined() && value.numel() == 1, "with that value");
  return [value = reshape(value, {})](In in) { return full(in.list(0), value, value.dtype()); };
}

Kernel map_range(Setup& node) {
  node.only("stash_type", code_of(DType::Float32));
  return [](In in) {
    const DType dtype = in[0].dtype();
    const auto step = in[2].item<double>();
    const bool is_empty = (in[1].item<double>() - in[0].item<double>()) * step < 0;
    return is_empty ? empty({0}, dtype) : arange(in[0], in[1], in[2], dtype);
  };
}

Kernel map_eye_like(Setup& node) {
  std::optional<DType> dtype;
  if (node.unread.contains("dtype")) dtype = node.dtype("dtype");
  return [dtype, offset = node.integer("k", 0)](In in) {
    check(in[0].dim() == 2, "the input {} is not a matrix", in[0].shape());
    const Tensor diagonals = arange(in[0].size(1)) - unsqueeze(arange(in[0].size(0)), 1);
    return cast(diagonals == offset, dtype.value_or(in[0].dtype()));
  };
}

// Unlike in one_hot(), a label that is out of range turns nothing on.
Kernel map_one_hot(Setup& node) {
  return [axis = node.integer("axis", -1)](In in) {
    const auto depth = in[1].item<int64_t>();
    const Tensor labels = from_start(cast(in[0], DType::Int64), depth);
    return movedim(where(unsqueeze(labels, -1) == arange(depth), in[2][1], in[2][0]), -1, axis);
  };
}

constexpr Operator kOperators[] = {
    {"Constant", "", refuse_constant}, {"ConstantOfShape", "S", map_constant_of_shape},
    {"EyeLike", "S", map_eye_like},    {"OneHot", "SSS", map_one_hot},
    {"Range", "SSS", map_range},
};

}  // namespace

Operators creation_operators() { return kOperators; }

}  // namespace spool::io::onnx
