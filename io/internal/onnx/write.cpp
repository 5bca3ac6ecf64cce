#include <onnx/onnx_pb.h>

#include <spool/io/internal/atomic_file.hpp>
#include <spool/io/internal/onnx/graph.hpp>
#include <spool/ops/create.hpp>

namespace spool::io::onnx {
namespace {

namespace proto = ::onnx;

constexpr int64_t kFormat = 9;  // The IR version that came with opsets 19 and 20.

int64_t bytes_of(const Tensor& value) { return value.numel() * size_of(value.dtype()); }

void write_tensor(proto::TensorProto& stored, const Tensor& value) {
  stored.mutable_dims()->Add(value.shape().begin(), value.shape().end());
  stored.set_data_type(static_cast<int32_t>(code_of(value.dtype())));
  stored.set_raw_data(contiguous(detach(value)).array().data<char>(), bytes_of(value));
}

void write_port(proto::ValueInfoProto& value, const OnnxPort& port) {
  value.set_name(port.name);
  auto& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int32_t>(code_of(port.dtype)));
  if (!port.shape) return;
  auto& shape = *type.mutable_shape();
  for (const OnnxPort::Size& size : *port.shape) {
    auto& stored = *shape.add_dim();
    const auto* name = std::get_if<std::string>(&size);
    if (name == nullptr) stored.set_dim_value(std::get<int64_t>(size));
    if (name != nullptr && !name->empty()) stored.set_dim_param(*name);
  }
}

// Each overload stores one kind of attribute, and says which.
struct AttributeWriter {
  using Kind = proto::AttributeProto;

  Kind::AttributeType operator()(std::monostate /*none*/) const { return Kind::UNDEFINED; }
  Kind::AttributeType operator()(int64_t value) const {
    stored.set_i(value);
    return Kind::INT;
  }
  Kind::AttributeType operator()(double value) const {
    stored.set_f(static_cast<float>(value));
    return Kind::FLOAT;
  }
  Kind::AttributeType operator()(const std::string& value) const {
    stored.set_s(value);
    return Kind::STRING;
  }
  Kind::AttributeType operator()(const Tensor& value) const {
    write_tensor(*stored.mutable_t(), value);
    return Kind::TENSOR;
  }
  Kind::AttributeType operator()(const List& values) const {
    stored.mutable_ints()->Add(values.begin(), values.end());
    return Kind::INTS;
  }
  Kind::AttributeType operator()(const std::vector<double>& values) const {
    stored.mutable_floats()->Add(values.begin(), values.end());
    return Kind::FLOATS;
  }
  Kind::AttributeType operator()(const std::vector<std::string>& values) const {
    stored.mutable_strings()->Add(values.begin(), values.end());
    return Kind::STRINGS;
  }

  proto::AttributeProto& stored;
};

void write_node(proto::NodeProto& stored, const Node& node) {
  stored.set_op_type(node.type);
  stored.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
  stored.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes) {
    proto::AttributeProto& attribute = *stored.add_attribute();
    attribute.set_name(name);
    attribute.set_type(std::visit(AttributeWriter{attribute}, value));
  }
}

void check_size(int64_t bytes) {
  check(bytes <= kMaxFileBytes, "the model has {} bytes, but an ONNX file cannot exceed 2 GiB",
        bytes);
}

}  // namespace

void write_graph(const Graph& graph, const std::filesystem::path& path) {
  int64_t bytes = 0;
  for (const Weight& weight : graph.weights) bytes += bytes_of(weight.value);
  check_size(bytes);

  proto::ModelProto model;
  model.set_ir_version(kFormat);
  model.set_producer_name("spool");
  model.add_opset_import()->set_version(graph.opset);
  proto::GraphProto& stored = *model.mutable_graph();
  stored.set_name("main");
  for (const OnnxPort& port : graph.inputs) write_port(*stored.add_input(), port);
  for (const OnnxPort& port : graph.outputs) write_port(*stored.add_output(), port);
  for (const Node& node : graph.nodes) write_node(*stored.add_node(), node);
  for (const Weight& weight : graph.weights) {
    proto::TensorProto& initializer = *stored.add_initializer();
    initializer.set_name(weight.name);
    initializer.set_doc_string(std::string(kRoleNotes[static_cast<int>(weight.role)]));
    write_tensor(initializer, weight.value);
  }
  check_size(static_cast<int64_t>(model.ByteSizeLong()));

  const std::string serialized = model.SerializeAsString();
  AtomicFile file(path);
  file.sputn(serialized.data(), std::ssize(serialized));
  file.commit();
}

}  // namespace spool::io::onnx
