#pragma once

// Builds the small ONNX files that the tests import.

#include <spool/io/internal/onnx/graph.hpp>
#include <spool/spool.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace spool::test {

using io::onnx::Graph;
using io::onnx::List;
using io::onnx::Node;
using io::onnx::Weight;

/// A graph from the float32 "x" to "y", both of any shape.
inline Graph graph_of(std::vector<Node> nodes, std::vector<Weight> weights = {},
                      int64_t opset = 20) {
  return {opset, {{"x"}}, {{"y"}}, std::move(weights), std::move(nodes)};
}

inline io::OnnxModel imported(const Graph& graph) {
  const TempFolder folder;
  write_graph(graph, folder / "model.onnx");
  return io::load_onnx(folder / "model.onnx");
}

/// Protobuf's encoding, for files that write_graph would never write.
namespace wire {

inline std::string varint(std::uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value))
                     : static_cast<char>(value | 128) + varint(value >> 7);
}
inline std::string number(int field, int64_t value) { return varint(field << 3) + varint(value); }
inline std::string text(int field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}
inline std::string entry(int field, const std::string& key, const std::string& value) {
  return text(field, text(1, key) + text(2, value));
}

/// A TensorProto without its elements.
inline std::string tensor_header(const std::string& name, const List& shape, int dtype = 1) {
  std::string bytes = text(8, name) + number(2, dtype);
  for (const int64_t size : shape) bytes += number(1, size);
  return bytes;
}

inline std::string bytes_of(const Tensor& x) {
  return {x.array().data<char>(), static_cast<std::size_t>(x.numel() * size_of(x.dtype()))};
}

}  // namespace wire

/// Writes `graph` with `fields` added to its GraphProto. Protobuf merges a message that comes
/// twice.
inline void write_with(const Graph& graph, const std::string& fields,
                       const std::filesystem::path& path) {
  write_graph(graph, path);
  write_file(path, read_file(path) + wire::text(7, fields));
}

}  // namespace spool::test
