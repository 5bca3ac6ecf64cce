#include <onnx/onnx_pb.h>
#include <unistd.h>

#include <cstring>
#include <ranges>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/onnx/external_data.hpp>
#include <spool/io/internal/onnx/graph.hpp>
#include <spool/ops/create.hpp>

namespace spool::io {
namespace onnx {
namespace {

namespace fs = std::filesystem;
namespace proto = ::onnx;

constexpr int64_t kNewestFormat = 13;

void parse(const fs::path& path, google::protobuf::MessageLite& message) {
  const auto size = static_cast<int64_t>(fs::file_size(path));
  check(size <= kMaxFileBytes, "it has {} bytes, but an ONNX file cannot exceed 2 GiB", size);
  std::ifstream file(path, std::ios::binary);
  check_system(file.is_open());
  check(message.ParseFromIstream(&file), "it is cut short or damaged, or is not an ONNX file");
}

// Counted in floating point, where a false claim cannot overflow.
double claimed_bytes(const proto::TensorProto& stored) {
  const std::optional<DType> dtype = find_dtype(stored.data_type());
  auto bytes = static_cast<double>(dtype ? size_of(*dtype) : 0);  // No other kind is read.
  for (const int64_t size : stored.dims()) bytes *= std::abs(static_cast<double>(size));
  return bytes;
}

void check_fits_in_memory(const proto::GraphProto& graph) {
  double bytes = 0;
  for (const auto& stored : graph.initializer()) bytes += claimed_bytes(stored);
  for (const auto& node : graph.node()) {
    for (const auto& attribute : node.attribute()) bytes += claimed_bytes(attribute.t());
  }
  const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  check(bytes <= memory,
        "its tensors claim {:.3g} bytes, too many for this machine's memory of {:.3g}", bytes,
        memory);
}

// Narrow types are stored as int32, and 16-bit floats as their bits.
template <class T, class Field>
Tensor from_field(const Field& values, const Shape& shape, DType dtype) {
  check(values.size() == shape.product(), "its shape {} does not fit its {} values", shape,
        values.size());
  const Tensor result = empty(shape, dtype);
  std::ranges::copy(values, result.array().data<T>());
  return result;
}

Tensor from_fields(const proto::TensorProto& stored, const Shape& shape, DType dtype) {
  switch (dtype) {
    case DType::Float32: return from_field<float>(stored.float_data(), shape, dtype);
    case DType::Float64: return from_field<double>(stored.double_data(), shape, dtype);
    case DType::Int64: return from_field<int64_t>(stored.int64_data(), shape, dtype);
    case DType::Int32: return from_field<int32_t>(stored.int32_data(), shape, dtype);
    case DType::UInt8:
    case DType::Bool: return from_field<uint8_t>(stored.int32_data(), shape, dtype);
    default: return from_field<std::uint16_t>(stored.int32_data(), shape, dtype);
  }
}

Tensor elements_of(const proto::TensorProto& stored, DType dtype, const fs::path& folder) {
  const Shape shape = List(stored.dims().begin(), stored.dims().end());
  check_shape(shape);
  check(!stored.has_segment(), "it is stored in segments, which is not supported");
  const int64_t bytes = shape.product() * size_of(dtype);
  if (stored.data_location() == proto::TensorProto::EXTERNAL) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : stored.external_data()) entries[entry.key()] = entry.value();
    std::ifstream file = open_external_data(folder, entries, bytes);
    const Tensor result = empty(shape, dtype);
    check_system(file.read(result.array().data<char>(), bytes).good());
    return result;
  }
  if (stored.raw_data().empty()) return from_fields(stored, shape, dtype);
  check(std::ssize(stored.raw_data()) == bytes, "its shape {} needs {} bytes, but it has {}", shape,
        bytes, stored.raw_data().size());
  const Tensor result = empty(shape, dtype);
  std::memcpy(result.array().data(), stored.raw_data().data(), bytes);
  return result;
}

Tensor read_tensor(const proto::TensorProto& stored, DType dtype, const fs::path& file) try {
  // Any byte but zero is true, and a bool may hold only one.
  const DType as_stored = dtype == DType::Bool ? DType::UInt8 : dtype;
  return cast(elements_of(stored, as_stored, fs::absolute(file).parent_path()), dtype);
} catch (const Error& error) {
  fail("tensor '{}': {}", stored.name(), error.what());
}

// An entry of metadata_props. Before ONNX 1.16 the schema leaves those among the unknown fields.
template <class Message>
std::string metadata(const Message& message, int field, std::string_view key) {
  if constexpr (requires { message.metadata_props(); }) {
    for (const proto::StringStringEntryProto& entry : message.metadata_props()) {
      if (entry.key() == key) return entry.value();
    }
  }
  const google::protobuf::UnknownFieldSet& fields = message.unknown_fields();
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& each = fields.field(i);
    proto::StringStringEntryProto entry;
    if (each.number() == field &&
        each.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED &&
        entry.ParseFromString(each.length_delimited()) && entry.key() == key) {
      return entry.value();
    }
  }
  return "";
}

// The names in Python's "['a', 'b']", each with the text before it.
std::vector<std::pair<std::string_view, std::string_view>> quoted_names(std::string_view text) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, '\''))
    parts.emplace_back(part.begin(), part.end());
  std::vector<std::pair<std::string_view, std::string_view>> names;
  for (std::size_t i = 1; i < parts.size(); i += 2) names.emplace_back(parts[i - 1], parts[i]);
  return names;
}

// PyTorch lists the module's parameters and buffers, and what each precomputed tensor came from.
std::map<std::string, Role> roles_from_pytorch(const proto::GraphProto& graph) {
  constexpr int kOfGraph = 16;
  constexpr int kOfValue = 4;
  const std::string list =
      metadata(graph, kOfGraph, "pkg.torch.export.ExportedProgram.graph_signature");
  std::map<std::string, Role> roles;
  for (const auto& [before, name] : quoted_names(list)) {
    roles.emplace(name, before.ends_with("PARAMETER target=") ? Role::Parameter : Role::Buffer);
  }
  if (roles.empty()) return roles;
  for (const auto& value : graph.value_info()) {
    const std::string sources = metadata(value, kOfValue, "pkg.onnxscript.optimizer.folded_from");
    if (sources.empty()) continue;
    const bool is_trained = std::ranges::any_of(quoted_names(sources), [&](const auto& source) {
      const auto found = roles.find(std::string(source.second));
      return found != roles.end() && found->second == Role::Parameter;
    });
    roles.emplace(value.name(), is_trained ? Role::Parameter : Role::Constant);
  }
  return roles;
}

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class Reader {
 public:
  explicit Reader(fs::path path) : path_(std::move(path)) {}

  Graph read() && {
    proto::ModelProto model;
    parse(path_, model);
    check(model.has_graph() && !model.opset_import().empty(),
          "it has no graph or no operator set, so it is cut short or is not an ONNX model");
    read_versions(model);
    proto::GraphProto& graph = *model.mutable_graph();
    if (!model.training_info().empty()) graph_.unsupported.insert("a training graph");
    check_fits_in_memory(graph);
    read_weights(graph);
    for (const auto& node : graph.node()) graph_.nodes.push_back(read_node(node));

    // Old models list their weights as inputs too.
    std::set<std::string_view> stored;
    for (const Weight& weight : graph_.weights) stored.insert(weight.name);
    for (const auto& input : graph.input()) {
      if (!stored.contains(input.name())) graph_.inputs.push_back(read_port(input));
    }
    for (const auto& output : graph.output()) graph_.outputs.push_back(read_port(output));
    return std::move(graph_);
  }

 private:
  void read_versions(const proto::ModelProto& model) {
    graph_.opset = 0;
    for (const auto& opset : model.opset_import()) {
      if (is_default_domain(opset.domain())) graph_.opset = opset.version();
    }
    if (model.ir_version() > kNewestFormat) {
      graph_.unsupported.insert(format_message("IR version {} (the newest known is {})",
                                               model.ir_version(), kNewestFormat));
    }
  }

  void read_weights(proto::GraphProto& graph) {
    std::map<std::string, Role> roles = roles_from_pytorch(graph);
    for (auto& stored : *graph.mutable_initializer()) {
      const auto* note = std::ranges::find(kRoleNotes, stored.doc_string());
      const bool is_noted = note != kRoleNotes && note != std::end(kRoleNotes);
      const Role role = is_noted ? static_cast<Role>(note - kRoleNotes) : roles[stored.name()];
      graph_.weights.push_back({stored.name(), tensor_if_supported(stored), role});
      proto::TensorProto().Swap(&stored);  // So that the weights are not held twice.
    }
    for (const auto& sparse : graph.sparse_initializer()) {
      graph_.unsupported.insert("sparse tensors");
      graph_.weights.push_back({sparse.values().name(), Tensor()});
    }
  }

  std::optional<DType> dtype_if_supported(int64_t code, int64_t rank) try {
    check(rank <= kMaxRank, "tensors with more than {} axes", kMaxRank);
    return dtype_from(code);
  } catch (const Error& error) {
    graph_.unsupported.insert(error.what());
    return {};
  }

  Tensor tensor_if_supported(const proto::TensorProto& stored) {
    const std::optional<DType> dtype = dtype_if_supported(stored.data_type(), stored.dims_size());
    return dtype ? read_tensor(stored, *dtype, path_) : Tensor();
  }

  OnnxPort read_port(const proto::ValueInfoProto& value) {
    OnnxPort port{value.name()};
    if (!value.type().has_tensor_type()) {
      graph_.unsupported.insert("inputs or outputs that are not tensors");
      return port;
    }
    const auto& type = value.type().tensor_type();
    port.dtype = dtype_if_supported(type.elem_type(), type.shape().dim_size()).value_or(port.dtype);
    if (type.has_shape()) port.shape.emplace();
    for (const auto& size : type.shape().dim()) {
      // Some exporters write 0 or -1 for a size that may vary.
      const bool is_fixed = size.dim_value() > 0;
      port.shape->push_back(is_fixed ? OnnxPort::Size(size.dim_value()) : size.dim_param());
    }
    return port;
  }

  AttributeValue read_attribute(const proto::AttributeProto& a) {
    using Kind = proto::AttributeProto;
    switch (a.type()) {
      case Kind::INT: return a.i();
      case Kind::FLOAT: return double{a.f()};
      case Kind::STRING: return a.s();
      case Kind::TENSOR: return tensor_if_supported(a.t());
      case Kind::INTS: return List(a.ints().begin(), a.ints().end());
      case Kind::FLOATS: return std::vector<double>(a.floats().begin(), a.floats().end());
      case Kind::STRINGS: return std::vector<std::string>(a.strings().begin(), a.strings().end());
      default: return {};
    }
  }

  Node read_node(const proto::NodeProto& stored) {
    Node node{(is_default_domain(stored.domain()) ? "" : stored.domain() + '.') + stored.op_type(),
              {stored.input().begin(), stored.input().end()},
              {stored.output().begin(), stored.output().end()}};
    for (const auto& attribute : stored.attribute()) {
      check(node.attributes.emplace(attribute.name(), read_attribute(attribute)).second,
            "a {} node has the attribute {} twice", node.type, attribute.name());
    }
    return node;
  }

  fs::path path_;
  Graph graph_;
};

}  // namespace

Graph read_graph(const fs::path& path) { return Reader(path).read(); }

}  // namespace onnx

Tensor load_onnx_tensor(const std::filesystem::path& path) {
  Tensor result;
  naming_file("cannot load", path, [&] {
    ::onnx::TensorProto stored;
    onnx::parse(path, stored);
    result = onnx::read_tensor(stored, onnx::dtype_from(stored.data_type()), path);
  });
  return result;
}

}  // namespace spool::io
