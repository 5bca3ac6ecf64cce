#pragma once

// What each fuzz target defines. README.md says how to add one.

#include <filesystem>

namespace spool::fuzz {

/// The name under which the parser gets its input, such as "input.npy".
extern const char* const kFileName;

/// Writes a few small valid files to start from.
void write_seeds(const std::filesystem::path& folder);

/// Runs the parser. Anything but a return or a spool::Error is a finding.
void read(const std::filesystem::path& file);

}  // namespace spool::fuzz
