#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/archive.hpp>

namespace spool::io {
namespace {

constexpr int64_t kElementsAtOnce = 1 << 16;

void read_from(Stream& stream, const Entry& entry, const Array& to) {
  Dims order = Dims::iota(to.dim());
  if (entry.fortran_order) std::ranges::reverse(order);
  read_elements(stream, entry.encoding, to.permuted(order));
  stream.finish();
}

}  // namespace

StateDict Archive::read_all(FunctionRef<bool(const std::string&)> wanted) {
  StateDict state;
  StateDict originals;
  for (const auto& [name, entry] : index_) {
    if (!wanted(name)) continue;
    Tensor& tensor = originals[entry.name];
    if (!tensor.defined()) {
      tensor = Tensor(Array::empty(entry.shape, entry.encoding.dtype));
      read(entry, tensor.array());
    }
    state.emplace(name, tensor);
  }
  return state;
}

void Archive::read(const Entry& entry, const Array& to) { read_from(*open(entry), entry, to); }

void Archive::read_verified(const Entry& entry, const Array& to) {
  read_from(*open_verified(entry), entry, to);
}

void Archive::verify(const Entry& entry) {
  if (!has_checksums() && !entry.encoding.can_be_invalid()) return;
  const std::unique_ptr<Stream> stream = open(entry);
  for (int64_t left = entry.shape.product(); left > 0; left -= kElementsAtOnce) {
    read_elements(*stream, entry.encoding,
                  Array::empty({std::min(left, kElementsAtOnce)}, entry.encoding.dtype));
  }
  stream->finish();
}

bool Archive::differ(const Entry& a, const Entry& b, DType dtype) {
  if (a.name == b.name) return false;
  const auto differ_in = [&](const Shape& shape, const auto& fill) {
    const Array x = Array::empty(shape, dtype);
    const Array y = Array::empty(shape, dtype);
    fill(x, y);
    return std::memcmp(x.data(), y.data(), x.numel() * size_of(dtype)) != 0;
  };
  if (a.fortran_order != b.fortran_order) {
    return differ_in(a.shape, [&](const Array& x, const Array& y) {
      read(a, x);
      read(b, y);
    });
  }
  const std::unique_ptr<Stream> first = open(a);
  const std::unique_ptr<Stream> second = open(b);
  bool found = false;
  for (int64_t left = a.shape.product(); left > 0; left -= kElementsAtOnce) {
    found |= differ_in({std::min(left, kElementsAtOnce)}, [&](const Array& x, const Array& y) {
      read_elements(*first, a.encoding, x);
      read_elements(*second, b.encoding, y);
    });
  }
  first->finish();  // Damage is the better explanation of a difference.
  second->finish();
  return found;
}

void Archive::add(const Entry& entry) {
  check_shape(entry.shape);
  check(index_.emplace(entry.name, entry).second, "the name '{}' is repeated", entry.name);
}

void Archive::add_alias(const std::string& name, const std::string& original) {
  const auto found = index_.find(original);
  if (found != index_.end() && found->second.name == original) index_.emplace(name, found->second);
}

void FileStream::read(void* to, int64_t bytes) {
  file_->pubseekpos(position_);
  check(file_->sgetn(static_cast<char*>(to), bytes) == bytes, "it is truncated: it ends too soon");
  position_ += bytes;
}

FlatArchive::FlatArchive(const std::filesystem::path& path) {
  check_system(file_.open(path, std::ios::in | std::ios::binary) != nullptr);
  file_size_ = file_.pubseekoff(0, std::ios::end);
  file_.pubseekpos(0);
}

std::unique_ptr<Stream> FlatArchive::open_verified(const Entry& entry) {
  return std::make_unique<FileStream>(file_, entry.position);
}

void FlatArchive::check_holds(const Entry& entry, int64_t end) const {
  check(end <= file_size_, "it is truncated: it ends within the tensor '{}' of shape {}",
        entry.name, entry.shape);
}

void FlatArchive::check_ends_at(int64_t end) const {
  check(end == file_size_, "it is damaged: {} bytes follow the last tensor", file_size_ - end);
}

}  // namespace spool::io
