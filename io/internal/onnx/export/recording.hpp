#pragma once

#include <spool/io/internal/onnx/graph.hpp>

namespace spool::io::onnx {

inline constexpr int64_t kExportedOpset = 20;
inline constexpr std::string_view kFixedBatchOption = "{.dynamic_batch = false}";

/// A tensor in the graph that is being recorded. One without a name is an input that is left out.
struct Value {
  std::string name = {};
  DType dtype = DType::Float32;
};
using Values = std::vector<Value>;

/// A tensor that came from neither the inputs nor the module's weights. It may yet differ between
/// runs, as a shape does with the batch size.
struct Constant {
  Tensor value;
  DType dtype;         ///< The one that it is used in.
  std::string origin;  ///< For errors.
  bool is_reshape_target = false;
};

/// The ONNX nodes that one run of a module came to.
class Recording {
 public:
  /// Adds a node, whose outputs have the dtype of its first input.
  Values add_all(std::string_view type, const Values& inputs, AttributeMap attributes,
                 std::size_t outputs);
  /// The same for a node with one output.
  Value add(std::string_view type, const Values& inputs, AttributeMap attributes = {});
  /// The same for one whose output has another `dtype`.
  Value add_as(DType dtype, std::string_view type, const Values& inputs,
               AttributeMap attributes = {});

  Value constant(const Tensor& value);
  Value number(double value, DType dtype);
  Value list(const List& values);
  Value list(const Dims& values) { return list(to_list(values)); }
  Value cast(const Value& x, DType dtype);
  Value reshape(const Value& x, const Shape& shape);
  /// Stands for a value that cannot be exported. That is an error only if an output needs it.
  Value refuse(std::string reason, Values sources, DType dtype);

  /// Drops all that the `results` do not depend on. Throws, listing the reasons, if they depend on
  /// refused values.
  void keep_only_sources();

  std::string op = "forward";  ///< The one being recorded.
  std::vector<Node> nodes;
  std::map<std::string, Constant> constants;
  std::vector<Weight> weights;
  Values results;
  std::vector<Shape> result_shapes;
  /// Of the axes that slices and splits reached beyond. If one grew, they would not keep pace.
  List clamping_sizes;

 private:
  std::string fresh_name(std::string_view kind);

  int64_t names_ = 0;
};

/// Runs `forward` on `inputs`, which are called `names`, and records what its outputs depend on.
Recording trace(const nn::Module& model, const OnnxForward& forward,
                const std::vector<Tensor>& inputs, const std::vector<std::string>& names);

/// Where a graph finds its batch size, and those that it was traced at.
struct Batch {
  std::string input;
  int64_t axis = 0;
  List sizes;  ///< One for each recording, the first two being one apart. None if it is fixed.
};

/// The one graph that all `recordings` are cases of, without its inputs. Throws if there is none.
Graph generalize(const std::vector<Recording>& recordings, const Batch& batch,
                 const std::vector<std::string>& output_names);

/// Runs `graph` as an imported model would. Throws, saying how, if it does not give `expected`.
void check_gives(const Graph& graph, const std::vector<Tensor>& inputs,
                 const std::vector<Tensor>& expected);

}  // namespace spool::io::onnx
