#include <ranges>
#include <spool/io/internal/onnx/export/op.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::io::onnx {
namespace {

const Mapping* find_mapping(std::string_view op) {
  static const auto by_op = [] {
    std::map<std::string_view, const Mapping*> all;
    for (const Mappings family : {elementwise_mappings(), layer_mappings(), movement_mappings(),
                                  reduction_mappings(), sequence_mappings()}) {
      for (const Mapping& each : family) {
        for (const auto name : std::views::split(each.ops, ' ')) {
          all.emplace(std::string_view(name), &each);
        }
      }
    }
    return all;
  }();
  const auto found = by_op.find(op);
  return found == by_op.end() ? nullptr : found->second;
}

// A tensor is known by the elements that it shows. That sees through detach(), which is no op.
using Window = std::tuple<const std::byte*, DType, List, List>;

Window window_of(const Array& x) {
  return {x.data(), x.dtype(), to_list(x.shape()), to_list(x.strides())};
}

// Shows a write through data(), which leaves the version as it was.
std::size_t digest_of(const Array& x) {
  if (x.dtype() == DType::String) return 0;
  const Array dense = x.is_dense() ? x : kernels::contiguous(x);
  const auto bytes = static_cast<std::size_t>(dense.numel() * size_of(dense.dtype()));
  return std::hash<std::string_view>()({dense.data<char>(), bytes});
}

struct Known {
  Value value;
  bool is_variable;  // Whether it depends on the inputs.
  Array array;       // Kept, so that no other tensor gets its address.
  int64_t version;
  std::size_t digest;
};

class Tracer final : public Observer {
 public:
  explicit Tracer(Recording& graph) : graph_(graph) {}

  void bind(const Tensor& x, const Value& value, bool is_variable) {
    const Array& array = x.array();
    known_.insert_or_assign(window_of(array),
                            Known{value, is_variable, array, array.version(), digest_of(array)});
  }

  // What the graph calls `x`. A tensor that it has not seen the making of is a constant.
  const Known& resolve(const Tensor& x) {
    const Array& array = x.array();
    const Window window = window_of(array);
    const auto found = known_.find(window);
    if (found != known_.end() && found->second.version == array.version()) {
      if (found->second.digest == digest_of(array)) return found->second;
      if (found->second.is_variable) written_.push_back(array);
    }
    if (std::ranges::any_of(written_,
                            [&](const Array& each) { return each.shares_storage(array); })) {
      bind(x,
           graph_.refuse("a write to part of a tensor (build it with concat, stack or where)", {},
                         x.dtype()),
           true);
    } else {
      bind(x, graph_.constant(Tensor(kernels::clone(array))), false);
    }
    return known_.at(window);
  }

  void before(const OpCall& call) override {
    graph_.op = call.op.name();
    inputs_.clear();
    is_variable_ = false;
    for (const Tensor& input : call.inputs) {
      if (!input.defined()) {
        inputs_.emplace_back();
        continue;
      }
      const Known& known = resolve(input);
      inputs_.push_back(known.value);
      is_variable_ |= known.is_variable;
    }
    version_ =
        call.inputs.empty() || !call.inputs[0].defined() ? -1 : call.inputs[0].array().version();
  }

  void after(const OpCall& call, const Tensors& results) override {
    if (is_variable_ && version_ >= 0 && call.inputs[0].array().version() != version_) {
      written_.push_back(call.inputs[0].array());
    }
    Values values;
    std::string lacking = format_message("the further results of {}", graph_.op);
    try {
      values = map(call, results);
    } catch (const Error& error) {
      lacking = graph_.op + (*error.what() == '\0' ? "" : " ") + error.what();
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].defined()) continue;
      bind(results[i], i < values.size() ? values[i] : stand_in(results[i], lacking), is_variable_);
    }
  }

 private:
  Values map(const OpCall& call, const Tensors& results) {
    const Mapping* mapping = find_mapping(call.op.name());
    check(!call.is_backward, "in a backward pass");
    check(mapping != nullptr, "");
    Op op{graph_, inputs_, call.inputs, results, call.op.attributes()};
    Values values = mapping->map(op);
    if (!op.unread.empty()) fail("with {}", op.unread[0].name);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = graph_.cast(values[i], results[i].dtype());
    return values;
  }

  // An op needs no mapping if its result is the same for all inputs.
  Value stand_in(const Tensor& result, const std::string& lacking) {
    if (is_variable_) return graph_.refuse(lacking, inputs_, result.dtype());
    Value value = graph_.constant(clone(result));
    graph_.constants.at(value.name).origin = "the result of " + lacking;
    return value;
  }

  Recording& graph_;
  std::map<Window, Known> known_;
  std::vector<Array> written_;  // With values that depend on the inputs.

  // About the op that is running.
  Values inputs_;
  bool is_variable_ = false;
  int64_t version_ = -1;  // Of its first input.
};

}  // namespace

Recording trace(const nn::Module& model, const OnnxForward& forward,
                const std::vector<Tensor>& inputs, const std::vector<std::string>& names) {
  Recording graph;
  for (const auto& [name, value] : model.named_parameters())
    graph.weights.push_back({name, value, Role::Parameter});
  for (const auto& [name, value] : model.named_buffers())
    graph.weights.push_back({name, value, Role::Buffer});

  Tracer tracer(graph);
  List versions;
  for (const Weight& weight : graph.weights) {
    tracer.bind(weight.value, {weight.name, weight.value.dtype()}, false);
    versions.push_back(weight.value.array().version());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    tracer.bind(inputs[i], {names[i], inputs[i].dtype()}, true);
  const std::vector<Tensor> outputs = forward(inputs);
  graph.op = "the output";
  for (const Tensor& output : outputs) {
    graph.results.push_back(tracer.resolve(output).value);
    graph.result_shapes.push_back(output.shape());
  }
  for (std::size_t i = 0; i < versions.size(); ++i) {
    check(graph.weights[i].value.array().version() == versions[i],
          "forward changes {}, and an ONNX model keeps no state", graph.weights[i].name);
  }
  graph.keep_only_sources();
  return graph;
}

}  // namespace spool::io::onnx
