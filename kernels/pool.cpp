#include <limits>
#include <span>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/pool.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/pool.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <class T>
using Position = hwy::MakeSigned<T>;

// One output pixel and the input pixels under it.
struct Site {
  int64_t y;                      // The output pixel's offset in y.
  int64_t image;                  // The image's offset in x.
  int64_t first;                  // The first input pixel, within the image.
  std::span<const int64_t> taps;  // All of them, counted from the first.
  int64_t divisor;
};

// Goes through the output by rows, of which a batch has N * depth * height.
class Sites {
 public:
  Sites(const PoolWindows& axes, int64_t channels) : axes_(axes), channels_(channels) {}

  int64_t rows_per_image() const {
    return std::ssize(axes_[0].windows) * std::ssize(axes_[1].windows);
  }
  int64_t image_size() const { return axes_[0].size * axes_[1].size * axes_[2].size * channels_; }
  int64_t image_cost() const {
    return 2 * image_size() / channels_ * std::max<int64_t>(channels_, 32);
  }

  template <class Visit>
  HWY_FLATTEN void visit_rows(int64_t begin, int64_t end, Visit visit) const {
    const auto& [depth, height, width] = axes_;
    std::vector<int64_t> taps;
    std::array<int64_t, 3> listed{-1, -1, -1};
    int64_t y = begin * std::ssize(width.windows) * channels_;
    for (int64_t row = begin; row < end; ++row) {
      const PoolAxis::Window d = depth.windows[row % rows_per_image() / std::ssize(height.windows)];
      const PoolAxis::Window h = height.windows[row % std::ssize(height.windows)];
      const int64_t image = row / rows_per_image() * image_size();
      const int64_t row_start = (d.first * height.size + h.first) * width.size;
      for (const PoolAxis::Window& w : width.windows) {
        if (listed[0] != d.count || listed[1] != h.count || listed[2] != w.count) {
          listed = {d.count, h.count, w.count};
          list_taps(listed, taps);
        }
        visit(Site{y, image, row_start + w.first, taps, d.divisor * h.divisor * w.divisor});
        y += channels_;
      }
    }
  }

  template <class Visit>
  void visit_in_parallel(int64_t batch, Visit visit) const {
    parallel_for(batch * rows_per_image(), grain_for(image_cost() / rows_per_image()),
                 [&](int64_t begin, int64_t end) { visit_rows(begin, end, visit); });
  }

  // Whether every input pixel is under exactly one window.
  bool partition_input() const {
    for (const PoolAxis& axis : axes_) {
      int64_t next = 0;
      for (const PoolAxis::Window& window : axis.windows) {
        if (window.first != next || axis.dilation != 1) return false;
        next += window.count;
      }
      if (next != axis.size) return false;
    }
    return true;
  }

 private:
  HWY_NOINLINE void list_taps(std::array<int64_t, 3> counts, std::vector<int64_t>& taps) const {
    taps.clear();
    for (int64_t d = 0; d < counts[0]; ++d) {
      for (int64_t h = 0; h < counts[1]; ++h) {
        const int64_t row = d * axes_[0].dilation * axes_[1].size + h * axes_[1].dilation;
        for (int64_t w = 0; w < counts[2]; ++w) {
          taps.push_back(row * axes_[2].size + w * axes_[2].dilation);
        }
      }
    }
  }

  const PoolWindows& axes_;
  int64_t channels_;
};

// `value` in the lanes whose position is `pixel`, and zero in the others.
template <class T>
HWY_INLINE Vec<T> where_chosen(Vec<Position<T>> chosen, int64_t pixel, Vec<T> value) {
  const auto is_chosen = chosen == splat(static_cast<Position<T>>(pixel));
  return hn::IfThenElseZero(hn::RebindMask(Tag<T>(), is_chosen), value);
}

}  // namespace

template <class T>
void max_pool(const Array& y, const Array& positions, const Array& x, const PoolWindows& windows) {
  using P = Position<T>;
  const int64_t channels = x.size(1);
  const auto visit = [channels, from = x.data<T>(), to = y.data<T>(),
                      chosen = positions.data<P>()](const Site site) {
    const T* window = from + site.image + site.first * channels;
    for_lanes<T>(channels, [&](int64_t c, auto lanes) {
      Vec<T> best = splat(-std::numeric_limits<T>::infinity());
      Vec<P> best_tap = splat<P>(0);
      for (const int64_t tap : site.taps) {
        const Vec<T> value = load(window + tap * channels + c, lanes);
        const auto better = hn::Or(value > best, hn::IsNaN(value));
        best = hn::IfThenElse(better, value, best);
        best_tap =
            hn::IfThenElse(hn::RebindMask(Tag<P>(), better), splat(static_cast<P>(tap)), best_tap);
      }
      store(best, to + site.y + c, lanes);
      if (chosen == nullptr) return;
      store(best_tap + splat(static_cast<P>(site.first)), chosen + site.y + c, lanes);
    });
  };
  Sites(windows, channels).visit_in_parallel(x.size(0), visit);
}

template <class T>
void pool_gather(const Array& y, const Array& x, const Array& positions,
                 const PoolWindows& windows) {
  const int64_t channels = x.size(1);
  const auto visit = [channels, from = x.data<T>(), to = y.data<T>(),
                      chosen = positions.data<Position<T>>()](const Site site) {
    for_lanes<T>(channels, [&](int64_t c, auto lanes) {
      Vec<T> sum = splat<T>(0);
      for (const int64_t tap : site.taps) {
        const int64_t pixel = site.first + tap;
        const Vec<T> value = load(from + site.image + pixel * channels + c, lanes);
        sum = sum + (chosen == nullptr
                         ? value
                         : where_chosen<T>(load(chosen + site.y + c, lanes), pixel, value));
      }
      if (chosen == nullptr) sum = sum / splat(static_cast<T>(site.divisor));
      store(sum, to + site.y + c, lanes);
    });
  };
  Sites(windows, channels).visit_in_parallel(x.size(0), visit);
}

template <class T>
void pool_scatter(const Array& x, const Array& y, const Array& positions,
                  const PoolWindows& windows) {
  using P = Position<T>;
  const int64_t channels = x.size(1);
  const Sites sites(windows, channels);
  const bool accumulate = !sites.partition_input();
  const auto visit = [channels, accumulate, from = y.data<T>(), to = x.data<T>(),
                      chosen = positions.data<P>()](const Site site) {
    for_lanes<T>(channels, [&](int64_t c, auto lanes) {
      Vec<T> value = load(from + site.y + c, lanes);
      if (chosen == nullptr) value = value / splat(static_cast<T>(site.divisor));
      const Vec<P> target = chosen == nullptr ? splat<P>(0) : load(chosen + site.y + c, lanes);
      for (const int64_t tap : site.taps) {
        const int64_t pixel = site.first + tap;
        T* at = to + site.image + pixel * channels + c;
        const Vec<T> share = chosen == nullptr ? value : where_chosen<T>(target, pixel, value);
        store(accumulate ? share + load(at, lanes) : share, at, lanes);
      }
    });
  };
  if (!accumulate) return sites.visit_in_parallel(x.size(0), visit);
  // Windows may overlap within an image, so a task takes whole images.
  parallel_for(x.size(0), grain_for(sites.image_cost()), [&](int64_t begin, int64_t end) {
    std::fill(x.data<T>() + begin * sites.image_size(), x.data<T>() + end * sites.image_size(), 0);
    sites.visit_rows(begin * sites.rows_per_image(), end * sites.rows_per_image(), visit);
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void max_pool(const Array& y, const Array& positions, const Array& x, const PoolWindows& windows) {
  if (y.numel() > 0) SPOOL_DISPATCH_REAL(x.dtype(), max_pool)(y, positions, x, windows);
}

void pool_gather(const Array& y, const Array& x, const Array& positions,
                 const PoolWindows& windows) {
  if (y.numel() > 0) SPOOL_DISPATCH_REAL(x.dtype(), pool_gather)(y, x, positions, windows);
}

void pool_scatter(const Array& x, const Array& y, const Array& positions,
                  const PoolWindows& windows) {
  if (y.numel() > 0) SPOOL_DISPATCH_REAL(x.dtype(), pool_scatter)(x, y, positions, windows);
}

}  // namespace spool::kernels
#endif
