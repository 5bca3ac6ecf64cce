#include <cmath>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/conv/winograd/transforms.hpp>
#include <spool/kernels/product/index_space.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/conv/winograd/transforms.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/winograd_matrices.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::winograd {
namespace {

using kernels::winograd::Points;
using kernels::winograd::Tiles;

// Walks over the tiles of a batch, and finds the pixels of each in y, or of its patch in x.
template <class T, int kSide>
class Squares {
 public:
  Squares(const Array& images, const Tiles& tiles, int64_t first)
      : height_(images.size(2)),
        width_(images.size(3)),
        image_stride_(images.stride(0)),
        row_stride_(images.stride(2)),
        col_stride_(images.stride(3)),
        step_(tiles.side),
        across_(tiles.across),
        down_(tiles.down),
        top_margin_(kIsPatch ? tiles.padding[0] : 0),
        left_margin_(kIsPatch ? tiles.padding[1] : 0),
        col_(first % across_),
        row_(first / across_ % down_),
        image_(images.data<T>() + first / tiles.per_image() * image_stride_) {
    IndexSpace({kSide, kSide}, {row_stride_, col_stride_}).offsets(0, kArea, offsets_);
  }

  // The next tile's pixels. Those off the image get `outside`.
  T* const* next(T* outside) {
    const int64_t top = row_ * step_ - top_margin_;
    const int64_t left = col_ * step_ - left_margin_;
    // Integers, since a corner off the image has no address. All at once, then the exceptions.
    const auto corner = reinterpret_cast<std::intptr_t>(image_) +
                        (top * row_stride_ + left * col_stride_) * int64_t{sizeof(T)};
    for (int i = 0; i < kArea; ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      pixels_[i] = reinterpret_cast<T*>(corner + offsets_[i] * int64_t{sizeof(T)});
    }
    if (top < 0 || top + kSide > height_ || left < 0 || left + kSide > width_) {
      for (int i = 0; i < kSide; ++i) {
        if (top + i < 0 || top + i >= height_) std::fill_n(pixels_ + i * kSide, kSide, outside);
        if (left + i >= 0 && left + i < width_) continue;
        for (int row = 0; row < kSide; ++row) pixels_[row * kSide + i] = outside;
      }
    }
    advance();
    return pixels_;
  }

 private:
  static constexpr bool kIsPatch = kSide == kPatch;  // A tile is always smaller.
  static constexpr int kArea = kSide * kSide;

  void advance() {
    if (++col_ < across_) return;
    col_ = 0;
    if (++row_ < down_) return;
    row_ = 0;
    image_ += image_stride_;
  }

  int64_t height_, width_, image_stride_, row_stride_, col_stride_;
  int64_t step_, across_, down_, top_margin_, left_margin_, col_, row_;
  T* image_;
  int64_t offsets_[kArea];
  T* pixels_[kArea];
};

// Calls `visit(square, row of the points)` for each tile. Pixels off the image start as zeros.
template <int kSide, class T>
HWY_INLINE void for_each_square(Points<T> points, const Array& images, const Tiles& tiles,
                                int64_t first, int64_t end, const auto& visit) {
  const Scratch<T> outside(images.size(1));
  std::fill_n(outside.data(), images.size(1), 0);
  Squares<T, kSide> squares(images, tiles, first);
  for (int64_t i = 0; i < end - first; ++i) visit(squares.next(outside.data()), points.from_row(i));
}

// The same for the rows of a weight.
template <class T>
HWY_INLINE void for_each_square(Points<T> points, const Array& taps, int64_t first, int64_t end,
                                const auto& visit) {
  with_window(std::lround(std::sqrt(taps.size(0))), [&]<int kWindow> {
    T* square[kWindow * kWindow];
    for (int64_t row = first; row < end; ++row) {
      for (int i = 0; i < kWindow * kWindow; ++i) {
        square[i] = taps.data<T>() + i * taps.stride(0) + row * taps.stride(1);
      }
      visit.template operator()<kWindow>(square, points.from_row(row - first));
    }
  });
}

template <const auto& kMatrix, class T>
void read_squares(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                  int64_t end) {
  for_each_square<kMatrix.kSize>(points, images, tiles, first, end, [&](T* const* from, auto to) {
    to_points<kMatrix>(from, images.size(1), to.data, to.point_stride);
  });
}

template <class T>
void read_tiles(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                int64_t end) {
  with_window(tiles.window, [&]<int kWindow> {
    read_squares<kOutput<kWindow>>(points, images, tiles, first, end);
  });
}

template <class T>
void add_to_patches(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                    int64_t end) {
  const auto add = [](Vec<T> value, T* at, int64_t /*c*/, auto lanes) {
    return value + load(at, lanes);
  };
  for_each_square<kPatch>(points, images, tiles, first, end, [&](T* const* to, auto from) {
    from_points<kInput>(from.data, from.point_stride, images.size(1), to, add);
  });
}

template <class T>
void write_tiles(Points<T> points, const Array& images, const Tiles& tiles, int64_t first,
                 int64_t end, Epilogue<T> epilogue) {
  const auto finish = [epilogue](Vec<T> sum, T* /*at*/, int64_t c, auto lanes) {
    if (epilogue.bias != nullptr) sum = sum + load(epilogue.bias + c, lanes);
    return epilogue.relu ? rectified(sum) : sum;
  };
  with_window(tiles.window, [&]<int kWindow> {
    constexpr int kSide = kOutput<kWindow>.kSize;
    for_each_square<kSide>(points, images, tiles, first, end, [&](T* const* to, auto from) {
      from_points<kOutput<kWindow>>(from.data, from.point_stride, images.size(1), to, finish);
    });
  });
}

template <class T>
void read_weight(Points<T> points, const Array& taps, int64_t first, int64_t end) {
  for_each_square(points, taps, first, end, [&]<int kWindow>(T* const* from, Points<T> to) {
    to_points<kWeight<kWindow>>(from, taps.size(2), to.data, to.point_stride);
  });
}

template <class T>
void write_weight(Points<T> points, const Array& taps, int64_t first, int64_t end,
                  bool accumulate) {
  const auto finish = [accumulate](Vec<T> value, T* at, int64_t /*c*/, auto lanes) {
    return accumulate ? value + load(at, lanes) : value;
  };
  for_each_square(points, taps, first, end, [&]<int kWindow>(T* const* to, Points<T> from) {
    from_points<kWeight<kWindow>>(from.data, from.point_stride, taps.size(2), to, finish);
  });
}

}  // namespace

template <class T>
kernels::winograd::Transforms<T> transforms() {
  return {&read_squares<kInput, T>, &add_to_patches<T>, &read_tiles<T>,
          &write_tiles<T>,          &read_weight<T>,    &write_weight<T>};
}

}  // namespace spool::kernels::HWY_NAMESPACE::winograd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels::winograd {

template <class T>
Transforms<T> Transforms<T>::current() {
  return SPOOL_DISPATCH(winograd::transforms<T>)();
}

template struct Transforms<float>;
template struct Transforms<double>;

}  // namespace spool::kernels::winograd
#endif
