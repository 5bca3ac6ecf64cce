#include <spool/io/internal/onnx/graph.hpp>

namespace spool::io {
namespace onnx {
namespace {

struct ElementType {
  std::string_view name;
  std::optional<DType> dtype = {};
};

// In the order of ONNX's TensorProto.DataType, which has grown since the schema that Spool reads.
constexpr ElementType kElementTypes[] = {{"undefined"},
                                         {"float32", DType::Float32},
                                         {"uint8", DType::UInt8},
                                         {"int8"},
                                         {"uint16"},
                                         {"int16"},
                                         {"int32", DType::Int32},
                                         {"int64", DType::Int64},
                                         {"string"},
                                         {"bool", DType::Bool},
                                         {"float16", DType::Float16},
                                         {"float64", DType::Float64},
                                         {"uint32"},
                                         {"uint64"},
                                         {"complex64"},
                                         {"complex128"},
                                         {"bfloat16", DType::BFloat16},
                                         {"float8e4m3fn"},
                                         {"float8e4m3fnuz"},
                                         {"float8e5m2"},
                                         {"float8e5m2fnuz"},
                                         {"uint4"},
                                         {"int4"},
                                         {"float4e2m1"},
                                         {"float8e8m0"},
                                         {"uint2"},
                                         {"int2"}};

bool is_known(int64_t code) { return code >= 0 && code < std::ssize(kElementTypes); }

}  // namespace

std::optional<DType> find_dtype(int64_t code) {
  return is_known(code) ? kElementTypes[code].dtype : std::nullopt;
}

DType dtype_from(int64_t code) {
  if (const std::optional<DType> dtype = find_dtype(code)) return *dtype;
  check(is_known(code), "dtype number {}", code);
  fail("dtype {}", kElementTypes[code].name);
}

int64_t code_of(DType dtype) {
  const ElementType* found = std::ranges::find(kElementTypes, dtype, &ElementType::dtype);
  check(found != std::end(kElementTypes), "dtype {}", dtype);
  return found - kElementTypes;
}

}  // namespace onnx

std::string to_string(const OnnxPort& port) {
  if (!port.shape) return format_message("{}: {} of any shape", port.name, port.dtype);
  std::vector<std::string> sizes;
  for (const OnnxPort::Size& size : *port.shape) {
    const auto* name = std::get_if<std::string>(&size);
    if (name == nullptr) sizes.push_back(std::to_string(std::get<int64_t>(size)));
    if (name != nullptr) sizes.push_back(name->empty() ? "?" : *name);
  }
  return format_message("{}: {} [{}]", port.name, port.dtype, onnx::listed(sizes));
}

}  // namespace spool::io
