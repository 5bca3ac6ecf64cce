#include <spool/io/internal/onnx/export/recording.hpp>
#include <spool/ops/ops.hpp>

namespace spool::io::onnx {
namespace {

bool are_same(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  return all(is_floating(a.dtype()) ? (a == b) | (isnan(a) & isnan(b)) : a == b).item<bool>();
}

bool is_same_attribute(const AttributeMap::value_type& a, const AttributeMap::value_type& b) {
  if (a.first != b.first || a.second.index() != b.second.index()) return false;
  return std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, Tensor>) {
          return are_same(value, std::get<T>(b.second));
        } else {
          return value == std::get<T>(b.second);
        }
      },
      a.second);
}

bool is_same_node(const Node& a, const Node& b) {
  return a.type == b.type && a.inputs == b.inputs && a.outputs == b.outputs &&
         std::ranges::equal(a.attributes, b.attributes, is_same_attribute);
}

// slope * batch + offset, elementwise.
struct Line {
  Tensor slope, offset;
};

// The line through the first two `samples`, if they are integers and it meets the others too.
std::optional<Line> fit(const std::vector<Tensor>& samples, const List& sizes) {
  const auto is_usable = [&](const Tensor& x) {
    return x.dtype() == DType::Int64 && x.shape() == samples[0].shape();
  };
  if (sizes.empty() || !std::ranges::all_of(samples, is_usable)) return {};
  const Tensor slope = samples[1] - samples[0];
  Line line{slope, samples[0] - slope * sizes[0]};
  for (std::size_t i = 2; i < samples.size(); ++i) {
    if (!are_same(line.slope * sizes[i] + line.offset, samples[i])) return {};
  }
  return line;
}

class Generalizer {
 public:
  Generalizer(const std::vector<Recording>& recordings, const Batch& batch)
      : recordings_(recordings), batch_(batch) {}

  Graph merge(const std::vector<std::string>& output_names) && {
    const Recording& first = recordings_[0];
    for (const Recording& other : recordings_) check_same_nodes(first, other);
    graph_.weights = first.weights;
    for (const auto& [name, constant] : first.constants) add_constant(name, constant);
    graph_.nodes.append_range(first.nodes);
    for (std::size_t i = 0; i < output_names.size(); ++i) {
      graph_.nodes.push_back({"Identity", {first.results[i].name}, {output_names[i]}});
      graph_.outputs.push_back({output_names[i], first.results[i].dtype, output_shape(i)});
    }
    return std::move(graph_);
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    if (batch_.sizes.empty()) {
      fail(
          "{} changes from run to run: it is random, or comes from values that forward reads out "
          "of a tensor, as with item()",
          what);
    }
    fail(
        "{} changes from run to run in a way that ONNX cannot follow: it is random, comes from "
        "values that forward reads out of a tensor, as with item(), or depends on the batch size, "
        "which {} would fix",
        what, kFixedBatchOption);
  }

  void check_same_nodes(const Recording& a, const Recording& b) const {
    const auto [left, right] = std::ranges::mismatch(a.nodes, b.nodes, is_same_node);
    if (left != a.nodes.end() || right != b.nodes.end()) {
      refuse(format_message("the sequence of ops, at {},",
                            (left != a.nodes.end() ? left : right)->outputs[0]));
    }
    if (!std::ranges::equal(a.results, b.results, {}, &Value::name, &Value::name) ||
        !std::ranges::equal(a.result_shapes, b.result_shapes, {}, &Shape::size, &Shape::size)) {
      refuse("the choice of outputs");
    }
    if (a.clamping_sizes != b.clamping_sizes) {
      refuse("a slice or a split that reaches beyond its axis");
    }
  }

  void store(const std::string& name, const Tensor& value) {
    graph_.weights.push_back({name, value, Role::Constant});
  }

  void add_constant(const std::string& name, const Constant& constant) {
    std::vector<Tensor> samples;
    samples.reserve(recordings_.size());
    for (const Recording& each : recordings_) samples.push_back(each.constants.at(name).value);
    if (std::ranges::all_of(samples,
                            [&](const Tensor& x) { return are_same(x, constant.value); })) {
      return store(name, cast(constant.value, constant.dtype));
    }
    const std::optional<Line> line = fit(samples, batch_.sizes);
    if (!line) refuse(constant.origin);
    // A lone -1 needs no arithmetic in the graph, which other runtimes like best.
    if (constant.is_reshape_target && sum(line->slope != 0).item<int64_t>() == 1 &&
        all(constant.value > 0).item<bool>()) {
      return store(name, where(line->slope != 0, -1, constant.value));
    }
    store(name + "/slope", line->slope);
    store(name + "/offset", line->offset);
    graph_.nodes.push_back({"Mul", {batch_size(), name + "/slope"}, {name + "/product"}});
    graph_.nodes.push_back({"Add", {name + "/product", name + "/offset"}, {name + "/sum"}});
    graph_.nodes.push_back({"Cast", {name + "/sum"}, {name}, {{"to", code_of(constant.dtype)}}});
  }

  // The name of a scalar with the batch size, which the first call adds.
  std::string batch_size() {
    if (graph_.nodes.empty()) {
      store("/batch/axis", full({}, batch_.axis));
      graph_.nodes.push_back({"Shape", {batch_.input}, {"/batch/shape"}});
      graph_.nodes.push_back({"Gather", {"/batch/shape", "/batch/axis"}, {"/batch"}});
    }
    return "/batch";
  }

  std::vector<OnnxPort::Size> output_shape(std::size_t output) const {
    std::vector<OnnxPort::Size> shape;
    for (int64_t axis = 0; axis < recordings_[0].result_shapes[output].size(); ++axis) {
      List sizes;
      sizes.reserve(recordings_.size());
      for (const Recording& each : recordings_) sizes.push_back(each.result_shapes[output][axis]);
      if (std::ranges::min(sizes) == std::ranges::max(sizes)) {
        shape.emplace_back(sizes[0]);
      } else {
        shape.emplace_back(sizes == batch_.sizes ? "batch" : "");
      }
    }
    return shape;
  }

  const std::vector<Recording>& recordings_;
  const Batch& batch_;
  Graph graph_{kExportedOpset};
};

}  // namespace

Graph generalize(const std::vector<Recording>& recordings, const Batch& batch,
                 const std::vector<std::string>& output_names) {
  return Generalizer(recordings, batch).merge(output_names);
}

}  // namespace spool::io::onnx
