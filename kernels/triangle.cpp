#include <cstring>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/triangle.hpp>

namespace spool::kernels {

void copy_triangle(const Array& out, const Array& x, int64_t diagonal, bool upper) {
  const int64_t rows = x.size(x.dim() - 2);
  const int64_t cols = x.size(x.dim() - 1);
  const int64_t element = size_of(x.dtype());
  const int64_t edge = std::clamp(diagonal, -rows - 1, cols + 1) + (upper ? 0 : 1);
  parallel_evenly(x.numel() / cols, cols, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t left = std::clamp<int64_t>(row % rows + edge, 0, cols) * element;
      const int64_t right = cols * element - left;
      const int64_t start = row * cols * element;
      const int64_t kept = upper ? start + left : start;
      if (out.data() != x.data())
        std::memcpy(out.data() + kept, x.data() + kept, upper ? right : left);
      std::memset(out.data() + (upper ? start : start + left), 0, upper ? left : right);
    }
  });
}

}  // namespace spool::kernels
