#pragma once

#include <cstdio>
#include <filesystem>
#include <spool/core/internal/function_ref.hpp>
#include <streambuf>

namespace spool::io {

/// Collects bytes in a temporary file, which takes the destination's place on commit() and is
/// removed otherwise. Failures throw.
class AtomicFile : public std::streambuf {
 public:
  explicit AtomicFile(const std::filesystem::path& destination);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() override;

  /// For a library that writes a whole file by its name, and may replace it to do so.
  void write_by_name(FunctionRef<void(const std::filesystem::path&)> write);
  /// Syncs the bytes, renames the file and syncs its folder.
  void commit();

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override;
  int_type overflow(int_type byte) override;

 private:
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // Empty once renamed.
  std::FILE* file_ = nullptr;
  std::streamsize unsent_ = 0;
};

}  // namespace spool::io
