#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/stripes.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::kernels {

Stripes::Stripes(const Work& work) : work_(work) {
  if (is_inside_piece()) return;
  constexpr int64_t kEnoughImages = 12;
  const int64_t thinnest = std::max(work.overlap, ceil_div(work.least, work.row_length));
  const int64_t stripes = std::min(work.rows / thinnest, work.most_tasks / work.images) / 4 * 4;
  if (work.images < kEnoughImages && stripes > 0) {
    stripes_per_image_ = stripes;
    task_count_ = work.images * stripes;
    return;
  }
  const int64_t worthwhile = work.images * work.rows * work.row_length / work.least / 2 * 2;
  task_count_ = std::clamp<int64_t>(worthwhile, 1, std::min(work.images, work.most_tasks));
}

void Stripes::run(const Array& images, FunctionRef<void(int64_t, int64_t, int64_t)> add) const {
  if (stripes_per_image_ == 1) {
    const int64_t per_image = work_.rows * work_.row_length;
    parallel_for(task_count_, 1, [&](int64_t task, int64_t /*end*/) {
      const int64_t begin = task * work_.images / task_count_;
      const int64_t end = (task + 1) * work_.images / task_count_;
      if (images.defined()) fill(images.sliced(0, begin, end - begin), 0);
      add(task, begin * per_image, end * per_image);
    });
    return;
  }
  if (images.defined()) fill(images, 0);
  const auto start = [&](int64_t task) {
    return task * work_.rows / stripes_per_image_ * work_.row_length;
  };
  for (const int parity : {0, 1}) {
    parallel_for(task_count_ / 2, 1, [&](int64_t pair, int64_t /*end*/) {
      const int64_t task = 2 * pair + parity;
      add(task, start(task), start(task + 1));
    });
  }
}

}  // namespace spool::kernels
