#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/tiling.hpp>
#include <utility>

namespace spool::kernels {
namespace {

using Arrays = std::span<const Array* const>;  // The output, then the inputs.

using Arguments = std::array<const void*, Tiling::kMaxArrays>;  // The inputs, then the settings.

// Whether `dtype`, which is bool or an integer, can hold every element of `array`.
bool holds_only(const Array& array, DType dtype) {
  if (array.dtype() <= dtype) return true;
  if (array.dtype() != DType::Int64 || array.numel() != 1) return false;
  const int64_t value = *array.data<int64_t>();
  if (dtype == DType::Int32) return std::in_range<int32_t>(value);
  return dtype == DType::UInt8 && std::in_range<uint8_t>(value);
}

bool are_one_row(Arrays arrays, DType compute) {
  const Array& out = *arrays[0];
  return out.is_dense() && std::ranges::all_of(arrays, [&](const Array* array) {
           return array->dtype() == compute && array->shape() == out.shape() &&
                  array->has_strides(out.strides());
         });
}

void map_row(RowKernel kernel, Arrays arrays, const Arguments& settings) {
  const int64_t element = size_of(arrays[0]->dtype());
  parallel_for(arrays[0]->numel(), grain_for(1), [&](int64_t begin, int64_t end) {
    Arguments in = settings;
    for (std::size_t i = 1; i < arrays.size(); ++i) in[i - 1] = arrays[i]->data() + begin * element;
    kernel(arrays[0]->data() + begin * element, in.data(), end - begin);
  });
}

// Runs a kernel on tiles, passing any array that is not a row of the compute type through a
// buffer. One loop per formula thus serves every dtype, stride and broadcast.
class BufferedMap {
 public:
  BufferedMap(RowKernel kernel, std::size_t arrays, const Arguments& settings, DType compute)
      : kernel_(kernel),
        in_(settings),
        arrays_(arrays),
        compute_(compute),
        buffers_(static_cast<int64_t>(arrays) * kBufferBytes) {}

  void run(const Tiling::Tile& tile) {
    // Short rows are packed end to end and run as one.
    const bool by_row = tile.cols >= 64 || tile.rows == 1;
    std::array<Plane, Tiling::kMaxArrays> rows;
    for (std::size_t i = 0; i < arrays_; ++i) {
      const Plane& plane = tile.planes[i];
      const bool usable = plane.dtype == compute_ && plane.col_stride == 1 &&
                          (by_row || plane.row_stride == tile.cols);
      rows[i] = usable ? plane : Plane{&buffers_[i * kBufferBytes], compute_, tile.cols, 1};
      // A broadcast input is often the same from one tile to the next.
      const Contents wanted{plane, tile.rows, tile.cols};
      if (!usable && i > 0 && contents_[i] != wanted) {
        copy_plane(rows[i], plane, tile.rows, tile.cols);
        contents_[i] = wanted;
      }
    }
    const int64_t element = size_of(compute_);
    for (int64_t row = 0; row < (by_row ? tile.rows : 1); ++row) {
      const auto at = [&](std::size_t i) {
        return static_cast<std::byte*>(rows[i].data) + row * rows[i].row_stride * element;
      };
      for (std::size_t i = 1; i < arrays_; ++i) in_[i - 1] = at(i);
      kernel_(at(0), in_.data(), by_row ? tile.cols : tile.rows * tile.cols);
    }
    if (rows[0] != tile.planes[0]) copy_plane(tile.planes[0], rows[0], tile.rows, tile.cols);
  }

 private:
  // The extra line keeps the buffers out of each other's cache sets.
  static constexpr int64_t kBufferBytes = Tiling::kMaxElements * 8 + 64;

  struct Contents {
    Plane plane;
    int64_t rows = 0;
    int64_t cols = 0;
    friend bool operator==(const Contents&, const Contents&) = default;
  };

  RowKernel kernel_;
  Arguments in_;
  std::size_t arrays_;
  DType compute_;
  Scratch<std::byte> buffers_;
  std::array<Contents, Tiling::kMaxArrays> contents_;
};

}  // namespace

void map(const Formula& formula, const Array& out, std::initializer_list<ArrayRef> inputs,
         DType dtype, std::span<const double> settings) {
  std::array<const Array*, Tiling::kMaxArrays> list{&out};
  std::ranges::transform(inputs, list.begin() + 1, &ArrayRef::array);
  const Arrays arrays(list.data(), inputs.size() + 1);
  const bool native =
      dtype < DType::Int64 && formula.select(dtype) != nullptr &&
      std::ranges::all_of(arrays, [&](const Array* array) { return holds_only(*array, dtype); });
  const DType compute = native ? dtype : compute_type(dtype);
  const RowKernel kernel = formula.select(compute);

  Arguments arguments{};
  std::array<int64_t, Tiling::kMaxArrays> values;  // Each has room for any compute type.
  for (std::size_t i = 0; i < settings.size(); ++i) {
    copy_plane({&values[i], compute}, Plane::of(&settings[i], 0), 1, 1);
    arguments[inputs.size() + i] = &values[i];
  }
  if (are_one_row(arrays, compute)) return map_row(kernel, arrays, arguments);

  const Tiling tiling(arrays);
  parallel_for(tiling.tile_count(), grain_for(tiling.tile_size()), [&](int64_t begin, int64_t end) {
    BufferedMap buffered(kernel, arrays.size(), arguments, compute);
    for (int64_t i = begin; i < end; ++i) buffered.run(tiling.tile(i));
  });
}

}  // namespace spool::kernels
