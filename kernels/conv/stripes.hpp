#pragma once

#include <spool/core/array.hpp>
#include <spool/core/internal/function_ref.hpp>

namespace spool::kernels {

/// Shares out the work of adding overlapping windows into a batch of images. A task takes whole
/// images when there are enough. Otherwise images are cut into stripes, and the even stripes run
/// before the odd ones, so that no two threads add to one pixel.
class Stripes {
 public:
  struct Work {
    int64_t images;
    int64_t rows;        ///< Of windows, per image.
    int64_t row_length;  ///< Windows per row.
    int64_t overlap;     ///< How many later rows a row overlaps.
    int64_t least;       ///< The fewest windows worth a task.
    int64_t most_tasks;
  };
  explicit Stripes(const Work& work);

  int64_t task_count() const { return task_count_; }

  /// Zeroes the channels-last `images` if they are defined, and calls `add(task, first, end)` on
  /// ranges of windows, which are numbered through the batch.
  void run(const Array& images, FunctionRef<void(int64_t, int64_t, int64_t)> add) const;

 private:
  Work work_;
  int64_t task_count_ = 1;
  int64_t stripes_per_image_ = 1;
};

}  // namespace spool::kernels
