#pragma once

#include <cstdio>
#include <filesystem>
#include <streambuf>

namespace spool::io {

/// Collects bytes in a temporary file, which takes the destination's place on commit() and is
/// removed otherwise. Where the file system allows, it has no name until then, so not even a kill
/// leaves it behind. Failures throw.
class AtomicFile : public std::streambuf {
 public:
  explicit AtomicFile(const std::filesystem::path& destination);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() override;

  /// Syncs the bytes, renames the file and syncs its folder.
  void commit();

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override;
  int_type overflow(int_type byte) override;

 private:
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  bool has_temporary_name_ = false;
  std::FILE* file_ = nullptr;
  std::streamsize unsent_ = 0;
};

}  // namespace spool::io
