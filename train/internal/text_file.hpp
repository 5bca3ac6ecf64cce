#pragma once

#include <filesystem>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <string>

namespace spool {

/// Replaces the file at `path` in one piece, so that neither a reader nor a crash sees half of it.
inline void write_text_file(const std::filesystem::path& path, const std::string& text) {
  naming_file("cannot write", path, [&] {
    io::AtomicFile file(path);
    file.sputn(text.data(), std::ssize(text));
    file.commit();
  });
}

}  // namespace spool
