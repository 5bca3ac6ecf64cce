#include <limits>
#include <span>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/chunks.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/pool.hpp>
#include <spool/kernels/workspace.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/pool.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <class T>
using Position = hwy::MakeSigned<T>;

template <class T>
struct Tap {
  int64_t offset;     // From a window's first element.
  Position<T> pixel;  // From its first pixel.
};

// One output pixel and the input pixels under it.
template <class T, class Taps>
struct Site {
  int64_t y;          // The output pixel's offset in y.
  int64_t x;          // The window's offset in x.
  Position<T> first;  // Its first pixel, within the image.
  const Taps& taps;
  T divisor;
};

// Goes through the output by rows, of which a batch has N * depth * height.
template <class T>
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

  // Calls `visit(site, channel, lanes)` for each vector of channels.
  template <class Visit>
  HWY_FLATTEN void visit_rows(int64_t begin, int64_t end, const Visit visit) const {
    const auto& [depth, height, width] = axes_;
    const int64_t channels = channels_;
    std::vector<Tap<T>> taps;
    std::array<int64_t, 3> listed{-1, -1, -1};
    int64_t y = begin * std::ssize(width.windows) * channels;
    for (int64_t row = begin; row < end; ++row) {
      const PoolAxis::Window d = depth.windows[row % rows_per_image() / std::ssize(height.windows)];
      const PoolAxis::Window h = height.windows[row % std::ssize(height.windows)];
      const int64_t image = row / rows_per_image() * image_size();
      const int64_t row_start = (d.first * height.size + h.first) * width.size;
      for (auto w = width.windows.begin(), last = width.windows.end(); w != last;) {
        if (listed[0] != d.count || listed[1] != h.count || listed[2] != w->count) {
          listed = {d.count, h.count, w->count};
          list_taps(listed, taps);
        }
        const auto visit_alike = [&]<class Taps>(const Taps alike) {
          const auto for_sites = [&](const auto& at_site) {
            for (const int64_t count = w->count; w != last && w->count == count;
                 ++w, y += channels) {
              const int64_t first = row_start + w->first;
              at_site(Site<T, Taps>{y, image + first * channels, static_cast<Position<T>>(first),
                                    alike, static_cast<T>(d.divisor * h.divisor * w->divisor)});
            }
          };
          // With less than a vector of channels, making its mask for each site would cost the most.
          if (channels <= kLanes<T>)
            return for_sites([&](const auto& site) { visit(site, 0, channels); });
          for_sites([&](const auto& site) {
            for_lanes<T>(channels, [&](int64_t c, auto lanes) { visit(site, c, lanes); });
          });
        };
        // With so few taps, a loop over them would cost more than they do.
        if (taps.size() == 2) {
          visit_alike(std::array{taps[0], taps[1]});
        } else if (taps.size() == 4) {
          visit_alike(std::array{taps[0], taps[1], taps[2], taps[3]});
        } else {
          visit_alike(std::span<const Tap<T>>(taps));
        }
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
  HWY_NOINLINE void list_taps(std::array<int64_t, 3> counts, std::vector<Tap<T>>& taps) const {
    taps.resize(counts[0] * counts[1] * counts[2]);
    Tap<T>* next = taps.data();
    const int64_t step = axes_[2].dilation;
    const int64_t channels = channels_;
    for (int64_t d = 0; d < counts[0]; ++d) {
      for (int64_t h = 0; h < counts[1]; ++h) {
        const int64_t start =
            (d * axes_[0].dilation * axes_[1].size + h * axes_[1].dilation) * axes_[2].size;
        for (int64_t w = 0; w < counts[2]; ++w) {
          const int64_t pixel = start + w * step;
          *next++ = {pixel * channels, static_cast<Position<T>>(pixel)};
        }
      }
    }
  }

  const PoolWindows& axes_;
  int64_t channels_;
};

// `value` in the lanes whose chosen pixel is this tap, and zero in the others.
template <class T>
HWY_INLINE Vec<T> where_chosen(Vec<Position<T>> chosen, const Tap<T>& tap, Vec<T> value) {
  return hn::IfThenElseZero(hn::RebindMask(Tag<T>(), chosen == splat(tap.pixel)), value);
}

}  // namespace

template <class T>
void max_pool(const Array& y, const Array& positions, const Array& x, const PoolWindows& windows) {
  using P = Position<T>;
  const auto visit = [from = x.data<T>(), to = y.data<T>(), chosen = positions.data<P>()](
                         const auto& site, int64_t c, auto lanes) {
    const T* window = from + site.x + c;
    const bool is_empty = site.taps.empty();
    Vec<T> best = is_empty ? splat(-std::numeric_limits<T>::infinity()) : load(window, lanes);
    Vec<P> best_pixel = splat<P>(0);
    for (const Tap<T>& tap : std::span(site.taps).subspan(is_empty ? 0 : 1)) {
      const Vec<T> value = load(window + tap.offset, lanes);
      const auto better = hn::Or(value > best, hn::IsNaN(value));
      best = hn::IfThenElse(better, value, best);
      best_pixel = hn::IfThenElse(hn::RebindMask(Tag<P>(), better), splat(tap.pixel), best_pixel);
    }
    store(best, to + site.y + c, lanes);
    if (chosen != nullptr) store(best_pixel + splat(site.first), chosen + site.y + c, lanes);
  };
  Sites<T>(windows, x.size(1)).visit_in_parallel(x.size(0), visit);
}

template <class T>
void pool_gather(const Array& y, const Array& x, const Array& positions,
                 const PoolWindows& windows) {
  const auto visit = [from = x.data<T>(), to = y.data<T>(), chosen = positions.data<Position<T>>()](
                         const auto& site, int64_t c, auto lanes) {
    Vec<T> sum = splat<T>(0);
    if (chosen == nullptr) {
      for (const Tap<T>& tap : site.taps) sum = sum + load(from + site.x + tap.offset + c, lanes);
      return store(sum / splat(site.divisor), to + site.y + c, lanes);
    }
    const auto target = load(chosen + site.y + c, lanes) - splat(site.first);
    for (const Tap<T>& tap : site.taps) {
      sum = sum + where_chosen(target, tap, load(from + site.x + tap.offset + c, lanes));
    }
    store(sum, to + site.y + c, lanes);
  };
  Sites<T>(windows, x.size(1)).visit_in_parallel(x.size(0), visit);
}

template <class T>
void pool_scatter(const Array& x, const Array& y, const Array& positions,
                  const PoolWindows& windows) {
  const Sites<T> sites(windows, x.size(1));
  const bool accumulate = !sites.partition_input();
  const auto visit = [accumulate, channels = x.size(1), from = y.data<T>(), to = x.data<T>(),
                      chosen = positions.data<Position<T>>()](const auto& site, int64_t c,
                                                              auto lanes) {
    const auto spread = [&](const auto& share_of) {
      T* const window = to + site.x + c;
      for (const Tap<T>& tap : site.taps) {
        T* at = window + tap.offset;
        store(accumulate ? share_of(tap) + load(at, lanes) : share_of(tap), at, lanes);
      }
    };
    const Vec<T> value = load(from + site.y + c, lanes);
    if (chosen == nullptr) {
      return spread([share = value / splat(site.divisor)](const Tap<T>& /*tap*/) { return share; });
    }
    if (accumulate && std::ssize(site.taps) > kLanes<T>) {
      // Each lane has one pixel to change, which here is less work than a vector for each tap.
      T* const image = to + (site.x - site.first * channels);
      for (int64_t i = c; i < std::min(c + kLanes<T>, channels); ++i) {
        image[chosen[site.y + i] * channels + i] += from[site.y + i];
      }
      return;
    }
    const auto target = load(chosen + site.y + c, lanes) - splat(site.first);
    spread([&](const Tap<T>& tap) { return where_chosen(target, tap, value); });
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

namespace {

using Kernel = FunctionRef<void(const Array& to, const Array& from, const Array& positions)>;

// The kernels above need channels-last memory. Other layouts get there and back a few images at a
// time, within the cache.
void through_channels_last(const Array& to, const Array& from, const Array& positions,
                           Kernel kernel) {
  if (to.numel() == 0) return;
  const bool is_direct = to.has_strides(channels_last_strides(to.shape()));
  constexpr int64_t kGroup = 16;
  if (!is_direct && !positions.defined() && to.size(1) > kGroup && to.size(1) % kGroup == 0 &&
      to.is_contiguous() && from.is_contiguous()) {
    // Channels are independent, so any few can count as an image.
    const auto regrouped = [](const Array& x) {
      return *x.reshaped(x.shape().replaced(0, x.size(0) * x.size(1) / kGroup).replaced(1, kGroup));
    };
    return through_channels_last(regrouped(to), regrouped(from), positions, kernel);
  }
  const auto run = [&](int64_t begin, int64_t end) {
    const Chunk chunk{0, begin, end - begin};
    Workspace workspace;
    const Array out = is_direct ? chunk.of(to) : workspace.images(chunk.of(to.shape()), to.dtype());
    kernel(out, workspace.channels_last(chunk.of(from)), chunk.of(positions));
    if (!is_direct) copy(chunk.of(to), out);
  };
  const int64_t images = to.size(0);
  if (is_direct || images < 4) return run(0, images);
  parallel_evenly(images, (to.numel() + from.numel()) / images, run);
}

}  // namespace

void max_pool(const Array& y, const Array& positions, const Array& x, const PoolWindows& windows) {
  through_channels_last(y, x, positions, [&](const Array& to, const Array& from, const Array& at) {
    SPOOL_DISPATCH_REAL(x.dtype(), max_pool)(to, at, from, windows);
  });
}

void pool_gather(const Array& y, const Array& x, const Array& positions,
                 const PoolWindows& windows) {
  through_channels_last(y, x, positions, [&](const Array& to, const Array& from, const Array& at) {
    SPOOL_DISPATCH_REAL(x.dtype(), pool_gather)(to, from, at, windows);
  });
}

void pool_scatter(const Array& x, const Array& y, const Array& positions,
                  const PoolWindows& windows) {
  through_channels_last(x, y, positions, [&](const Array& to, const Array& from, const Array& at) {
    SPOOL_DISPATCH_REAL(x.dtype(), pool_scatter)(to, from, at, windows);
  });
}

}  // namespace spool::kernels
#endif
