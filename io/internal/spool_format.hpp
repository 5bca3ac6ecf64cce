#pragma once

// The .spool format, which docs/saving.md specifies. Errors give the cause but not the file's name.

#include <filesystem>
#include <spool/autograd/state_dict.hpp>
#include <streambuf>

namespace spool::io {

void write_spool(const StateDict& state, std::streambuf& file);

StateDict read_spool(const std::filesystem::path& path);

}  // namespace spool::io
