#pragma once

// An ONNX model as plain data. Only read.cpp and write.cpp know protobuf, which is slow to compile.

#include <map>
#include <set>
#include <spool/core/internal/check.hpp>
#include <spool/io/onnx.hpp>

namespace spool::io::onnx {

/// The last version of the operators whose specification the mappings follow.
inline constexpr int64_t kNewestOpset = 27;
/// Protobuf cannot hold more. Larger models keep their weights in other files.
inline constexpr int64_t kMaxFileBytes = INT32_MAX;

using List = std::vector<int64_t>;

/// Empty for a kind that Spool has no use for, such as a subgraph.
using AttributeValue = std::variant<std::monostate, int64_t, double, std::string, List,
                                    std::vector<double>, std::vector<std::string>, Tensor>;
using AttributeMap = std::map<std::string, AttributeValue, std::less<>>;

/// One use of an operator. An optional input or output that is left out has an empty name.
struct Node {
  std::string type;  ///< Outside the default domain, "domain.Type".
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  AttributeMap attributes = {};
};

/// Whether a stored tensor is trained. ONNX has no field for that, but some exporters leave a note.
enum class Role : std::uint8_t { Unknown, Parameter, Buffer, Constant };

/// How Spool's own files note a role, in the tensor's doc_string.
inline constexpr std::string_view kRoleNotes[] = {"", "parameter", "buffer", "constant"};

/// What ONNX calls an initializer.
struct Weight {
  std::string name;
  Tensor value;  ///< Undefined if its dtype is among the graph's `unsupported`.
  Role role = Role::Unknown;
};

struct Graph {
  int64_t opset = kNewestOpset;
  std::vector<OnnxPort> inputs = {};
  std::vector<OnnxPort> outputs = {};
  std::vector<Weight> weights = {};
  std::vector<Node> nodes = {};
  std::set<std::string> unsupported = {};  ///< What the file has that this struct cannot hold.
};

/// Reads a model with its external weights. Throws if it is damaged.
Graph read_graph(const std::filesystem::path& path);

/// Writes a model. Whatever happens, `path` holds the whole of the old file or of the new one.
void write_graph(const Graph& graph, const std::filesystem::path& path);

/// The dtype with ONNX's number `code`, if Spool has one such.
std::optional<DType> find_dtype(int64_t code);

/// The same, but this throws, naming it, if Spool has none.
DType dtype_from(int64_t code);

/// ONNX's number for `dtype`. Throws for strings and complex numbers.
int64_t code_of(DType dtype);

inline List to_list(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// "a, b, c" for the strings in `parts`.
template <class Strings>
std::string listed(const Strings& parts, std::string_view separator = ", ") {
  std::string text;
  for (std::string_view gap; const auto& part : parts) {
    text.append(std::exchange(gap, separator)).append(part);
  }
  return text;
}

}  // namespace spool::io::onnx
