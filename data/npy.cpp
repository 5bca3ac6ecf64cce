#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/internal/input_file.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/data/npy.hpp>
#include <spool/io/internal/npy_header.hpp>

namespace spool::data {
namespace {

namespace fs = std::filesystem;

struct Cursor final : io::Stream {
  Cursor(const InputFile& file, int64_t position) : file(&file), position(position) {}
  void read(void* to, int64_t bytes) override {
    file->read(position, bytes, to);
    position += bytes;
  }

  const InputFile* file;
  int64_t position;
};

class RowFile {
 public:
  explicit RowFile(fs::path path) : path_(std::move(path)) {
    naming_file("cannot read", path_, [&] {
      file_ = std::make_shared<InputFile>(path_);
      Cursor cursor(*file_, 0);
      entry_ = io::read_npy_header(cursor);
      check_shape(entry_.shape);
      check(!entry_.shape.empty(), "it holds one number, not rows");
      check(!entry_.fortran_order || entry_.shape.size() == 1,
            "it is in Fortran order, which scatters each row; save np.ascontiguousarray() of it");
      check(entry_.position + entry_.bytes() == file_->size(),
            "it is truncated or damaged: its size does not fit its shape {}", entry_.shape);
    });
  }

  int64_t size() const { return entry_.shape[0]; }

  Tensor read(std::span<const int64_t> indices) const {
    for (const int64_t index : indices) check_index("stream_npy", index, size());
    const Array rows =
        Array::empty(entry_.shape.replaced(0, std::ssize(indices)), entry_.encoding.dtype);
    naming_file("cannot read", path_, [&] {
      for (int64_t row = 0; row < rows.size(0); ++row) {
        Cursor cursor(*file_, entry_.position + indices[row] * (entry_.bytes() / size()));
        io::read_elements(cursor, entry_.encoding, rows.selected(0, row));
      }
    });
    return Tensor(rows);
  }

 private:
  fs::path path_;
  std::shared_ptr<const InputFile> file_;
  io::Entry entry_;
};

struct NpyRows final : Dataset {
  explicit NpyRows(const fs::path& path) : inputs(path) {}
  int64_t size() const override { return inputs.size(); }
  Sample get(int64_t index) const override { return sample_from_batch(*this, index); }
  Batch get_batch(std::span<const int64_t> indices) const override {
    return {inputs.read(indices), targets ? targets->read(indices) : Tensor()};
  }
  bool is_thread_safe() const override { return true; }

  RowFile inputs;
  std::optional<RowFile> targets;
};

}  // namespace

AnyDataset stream_npy(const fs::path& inputs, const fs::path& targets) {
  NpyRows rows(inputs);
  if (targets.empty()) return rows;
  const int64_t count = rows.targets.emplace(targets).size();
  check(count == rows.size(), "'{}' has {} rows, but '{}' has {}", inputs.string(), rows.size(),
        targets.string(), count);
  return rows;
}

}  // namespace spool::data
