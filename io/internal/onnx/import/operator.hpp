#pragma once

// What the mapping of an ONNX operator onto Spool's ops is written with. It has two stages: at load
// it reads the node's attributes, and the kernel that it returns then runs on each call.

#include <span>
#include <spool/io/internal/onnx/graph.hpp>
#include <spool/ops/ops.hpp>

namespace spool {
class ConvChain;
}  // namespace spool

namespace spool::io::onnx {

/// The inputs of one run of a node.
struct Inputs {
  /// Undefined if that input is left out.
  const Tensor& operator[](std::size_t i) const;
  /// The integers in input `i`, or `otherwise` if it is left out.
  List list(std::size_t i, const List& otherwise = {}) const;

  Tensors tensors;
  bool training = false;  ///< Whether batch norm and dropout act as in training.
};
using In = const Inputs&;

/// Computes a node's outputs. It may leave out trailing ones that are not wanted.
class Kernel {
 public:
  Kernel() = default;
  /// From a function of the inputs that returns a tensor or several.
  template <std::invocable<In> F>
  Kernel(F function)
      : function_([function = std::move(function)](In in) {
          if constexpr (std::is_same_v<decltype(function(in)), Tensor>) {
            return Tensors{function(in)};
          } else {
            return Tensors(function(in));
          }
        }) {}

  Tensors operator()(In in) const { return function_(in); }

 private:
  std::function<Tensors(In)> function_;
};

/// Appends a node to a fused chain of ops, as a layer of a Sequential is, and says whether it
/// could. Its first input is the result of the chain, and so is not yet defined.
using Join = std::function<bool(ConvChain& chain, In in)>;

/// A node as its mapping sees it at load. What is not supported is noted in `lacking`, and the
/// mapping goes on with a stand-in, so that one error can list it all. The kernel then never runs.
/// A mapping that throws, or that leaves an attribute unread, has the node refused too.
class Setup {
 public:
  Setup(const Node& node, int64_t opset);

  /// Refuses the node unless `condition` holds, and says whether it does.
  template <class... Args>
  bool require(bool condition, std::string_view lack, const Args&... args) {
    if (!condition) lacking.push_back(format_message(lack, args...));
    return condition;
  }

  /// The attribute `name`, if the node has it. It must be a T.
  template <class T>
  std::optional<T> find(std::string_view name) {
    const AttributeValue* value = take(name);
    if (value == nullptr) return {};
    if (!require(std::holds_alternative<T>(*value), "with another type of {}", name)) return {};
    return std::get<T>(*value);
  }
  /// The same for one that the node must have.
  template <class T>
  T need(std::string_view name, const T& stand_in = {}) {
    require(node.attributes.contains(name), "without {}", name);
    return find<T>(name).value_or(stand_in);
  }
  int64_t integer(std::string_view name, int64_t otherwise);
  double number(std::string_view name, double otherwise);
  bool flag(std::string_view name, bool otherwise = false);
  List list(std::string_view name);
  /// An attribute that names a dtype, which the node must have.
  DType dtype(std::string_view name);
  /// The position of a string attribute among `choices`, of which the first is the default.
  std::size_t choice(std::string_view name, std::initializer_list<std::string_view> choices);
  /// Refuses the node unless the integer `name` is absent or has the one `value` that is supported.
  void only(std::string_view name, int64_t value);

  bool has_input(std::size_t i) const;
  /// Whether anything uses output `i`.
  bool wants(std::size_t i) const { return i < wanted.size() && wanted[i]; }
  /// The activation that the kernel must apply to its result, and that then needs no node.
  Activation absorb_activation();

  const Node& node;
  int64_t opset;
  std::vector<std::string> lacking;   ///< Such as "with mode = lanczos".
  std::set<std::string_view> unread;  ///< Attributes.
  std::vector<bool> wanted;           ///< For each output.
  Tensors stored;                     ///< For each input, its value if the file holds that.
  bool only_feeds_relu = false;
  bool absorbed_relu = false;
  /// Set by an operator that depends on the mode: whether the file has it training.
  std::optional<bool> trains;
  Join join;  ///< Set by an operator that may be fused, if only its first output is wanted.

 private:
  const AttributeValue* take(std::string_view name);
};

struct Operator {
  std::string_view type;
  /// A letter for each input: upper case if it is required, and followed by * if it repeats. What
  /// the file stores for a W is a weight, and for an X it may be one. An R is a running statistic,
  /// and an S any other setting that is never trained.
  std::string_view inputs;
  Kernel (*map)(Setup& node);
  std::size_t outputs = 1;  ///< At most.
};
using Operators = std::span<const Operator>;

Operators activation_operators();
Operators arithmetic_operators();
Operators attention_operators();
Operators convolution_operators();
Operators creation_operators();
Operators image_operators();
Operators index_operators();
Operators normalization_operators();
Operators product_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators sequence_operators();
Operators shape_operators();

/// The operator called `type`, or null.
const Operator* find_operator(std::string_view type);

/// Maps an operator of one input and no attributes, whose result has that input's dtype.
template <Tensor (*kOp)(const Tensor&)>
Kernel unary(Setup& /*node*/) {
  return [](In in) { return cast(kOp(in[0]), in[0].dtype()); };
}

/// `x` as the matrix whose rows are the axes before `axis`, which may also be its rank.
Tensor as_matrix(const Tensor& x, int64_t axis);

/// Sizes for pad(), from one before and one after each of the last axes.
List padding_of(const Dims& before, const Dims& after);

/// `sizes` with zeros for the negative ones.
Dims at_least_zero(Dims sizes);

/// `x` with zeros around it, or cropped, by the sizes in `padding` less those in `less`.
Tensor pad_by_difference(const Tensor& x, List padding, const List& less);

/// `index`, with its negative values counted back from `size`.
Tensor from_start(const Tensor& index, const Operand& size);

}  // namespace spool::io::onnx
