#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace spool::io::onnx {

/// Opens the file that a tensor's external_data `entries` name, at the tensor's first byte. Throws
/// unless that file is within `folder`, links followed, and has the tensor's `bytes`.
std::ifstream open_external_data(const std::filesystem::path& folder,
                                 const std::map<std::string, std::string>& entries,
                                 std::int64_t bytes);

}  // namespace spool::io::onnx
