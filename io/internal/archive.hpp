#pragma once

// What all formats have in common. Errors give the cause but not the file's name.

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <spool/autograd/state_dict.hpp>
#include <spool/core/internal/function_ref.hpp>
#include <spool/io/internal/elements.hpp>
#include <string>

namespace spool::io {

/// What a file says of one tensor.
struct Entry {
  std::string name;
  Encoding encoding;
  Shape shape;
  int64_t position = 0;  ///< Where the format finds its bytes.
  bool fortran_order = false;

  int64_t bytes() const { return shape.product() * encoding.bytes; }
};

/// An open file of tensors. Opening one reads its index, and checks that the file is large enough
/// for all that the index claims, so that a lie allocates nothing.
class Archive {
 public:
  virtual ~Archive() = default;

  /// The tensors by name. An alias leads to the entry of another name.
  const std::map<std::string, Entry, std::less<>>& index() const { return index_; }
  /// How many bytes the tensors that are compressed take once loaded.
  virtual int64_t inflated_bytes() const { return 0; }

  /// The tensors whose names are `wanted`, row-major. An alias shares its original's elements.
  StateDict read_all(FunctionRef<bool(const std::string&)> wanted);
  /// Fills `to`, which has the entry's shape and any strides and dtype.
  void read(const Entry& entry, const Array& to);
  /// Throws if read() would, and keeps nothing.
  void verify(const Entry& entry);
  /// read() for an entry that has passed verify(), which saves computing its checksum again.
  void read_verified(const Entry& entry, const Array& to);
  /// Whether two tensors of one shape differ once they are `dtype`.
  bool differ(const Entry& a, const Entry& b, DType dtype);

 protected:
  virtual std::unique_ptr<Stream> open(const Entry& entry) = 0;
  virtual std::unique_ptr<Stream> open_verified(const Entry& entry) { return open(entry); }
  virtual bool has_checksums() const { return false; }

  /// Throws if the name is taken or the shape is impossible.
  void add(const Entry& entry);
  /// Does nothing unless `name` is free and `original` is a tensor.
  void add_alias(const std::string& name, const std::string& original);

 private:
  std::map<std::string, Entry, std::less<>> index_;
};

/// A stream of a file's bytes from `position` on. Several may read one file in turn.
class FileStream : public Stream {
 public:
  FileStream(std::streambuf& file, int64_t position) : file_(&file), position_(position) {}
  void read(void* to, int64_t bytes) override;
  int64_t position() const { return position_; }

 private:
  std::streambuf* file_;
  int64_t position_;
};

/// An archive in which an entry's position is that of its bytes in the file. The file stays open,
/// so it does not matter if another takes its name meanwhile.
class FlatArchive : public Archive {
 protected:
  explicit FlatArchive(const std::filesystem::path& path);
  std::unique_ptr<Stream> open(const Entry& entry) override { return open_verified(entry); }
  std::unique_ptr<Stream> open_verified(const Entry& entry) override;

  /// Throws unless the tensor that ends at `end` lies within the file.
  void check_holds(const Entry& entry, int64_t end) const;
  /// Throws unless the file ends at `end`.
  void check_ends_at(int64_t end) const;

  std::filebuf file_;
  int64_t file_size_ = 0;
};

}  // namespace spool::io
