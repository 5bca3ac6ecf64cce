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

bool is_one_value(const Array& array) {
  for (int64_t axis = 0; axis < array.dim(); ++axis) {
    if (array.size(axis) == 0 || (array.size(axis) > 1 && array.stride(axis) != 0)) return false;
  }
  return true;
}

// Whether a kernel can take one value in place of a row of an input.
bool can_repeat(std::size_t inputs, DType compute) { return inputs > 1 && is_floating(compute); }

// A kernel, with its arguments other than the arrays.
struct Call {
  // Whether array `i` is such a value throughout.
  bool repeats(std::size_t i) const { return (2 * repeated >> i & 1U) != 0; }

  RowKernel kernel;
  DType compute;
  Arguments in{};
  unsigned repeated = 0;
};

bool lies_like(const Array& input, const Array& out) {
  if (input.dtype() != out.dtype() || input.dim() != out.dim()) return false;
  for (int64_t axis = 0; axis < out.dim(); ++axis) {
    if (input.size(axis) != out.size(axis)) return false;
    if (input.stride(axis) != out.stride(axis) && out.size(axis) > 1) return false;
  }
  return true;
}

// The commonest call of all takes no preparation, which would cost more than its arithmetic. Says
// whether this was one.
bool map_small_row(const Formula& formula, const Array& out, std::initializer_list<ArrayRef> inputs,
                   DType dtype) {
  const int64_t count = out.numel();
  if (count == 0 || count > grain_for(formula.cost) || out.dtype() != dtype ||
      dtype != compute_type(dtype))
    return false;
  Arguments in;
  unsigned repeated = 0;
  for (std::size_t i = 0; const ArrayRef& input : inputs) {
    const Array& x = *input.array;
    if (!lies_like(x, out)) {
      if (!can_repeat(inputs.size(), dtype) || x.dtype() != dtype || !is_one_value(x)) return false;
      repeated |= 1U << i;
    }
    in[i++] = x.data();
  }
  if (!out.is_dense()) return false;
  formula.select(dtype)(out.data(), in.data(), count, repeated);
  return true;
}

// Whether every array is one row like the output, or a value that can be repeated.
bool are_one_row(Arrays arrays, const Call& call) {
  const Array& out = *arrays[0];
  for (std::size_t i = 1; i < arrays.size(); ++i) {
    if (!call.repeats(i) && !lies_like(*arrays[i], out)) return false;
  }
  return out.dtype() == call.compute && out.is_dense();
}

void map_row(Call call, Arrays arrays, int64_t cost) {
  unsigned rows = 0;
  for (std::size_t i = 1; i < arrays.size(); ++i) {
    if (call.repeats(i)) continue;
    call.in[i - 1] = arrays[i]->data();
    rows |= 1U << (i - 1);
  }
  // By value: each reference that another thread follows costs it a trip to this core's cache.
  parallel_evenly(arrays[0]->numel(), cost,
                  [call, rows, out = arrays[0]->data()](int64_t begin, int64_t end) {
                    const int64_t offset = begin * size_of(call.compute);
                    Arguments in = call.in;
                    for (std::size_t i = 0; i < in.size(); ++i) {
                      if ((rows >> i & 1U) != 0)
                        in[i] = static_cast<const std::byte*>(in[i]) + offset;
                    }
                    call.kernel(out + offset, in.data(), end - begin, call.repeated);
                  });
}

// Runs a kernel on tiles, passing any array that is not a row of the compute type through a
// buffer. One loop per formula thus serves every dtype, stride and broadcast.
class BufferedMap {
 public:
  BufferedMap(const Call& call, Arrays arrays)
      : call_(call), arrays_(arrays), buffers_(std::ssize(arrays) * kBufferBytes) {}

  // Whether the kernel can take array `i` of `tile` where it lies.
  static bool is_usable(const Call& call, Arrays arrays, const Tiling::Tile& tile, std::size_t i) {
    const Plane& plane = tile.planes[i];
    if (call.repeats(i)) return true;
    if (plane.dtype != call.compute) return false;
    if (plane.col_stride == 0)
      return i > 0 && can_repeat(arrays.size() - 1, call.compute) && runs_by_row(tile);
    return plane.col_stride == 1 && (runs_by_row(tile) || plane.row_stride == tile.cols);
  }

  void run(const Tiling::Tile& tile) {
    const bool by_row = runs_by_row(tile);
    const int64_t element = size_of(call_.compute);
    const auto plane_of = [&](std::size_t i) {
      return is_usable(call_, arrays_, tile, i) ? tile.planes[i] : buffered(tile, i);
    };
    const Plane out = plane_of(0);
    Arguments in = call_.in;
    std::array<int64_t, Tiling::kMaxArrays> steps{};
    unsigned repeated = call_.repeated;
    const std::size_t inputs = arrays_.size() - 1;
    for (std::size_t i = 0; i < inputs; ++i) {
      if (call_.repeats(i + 1)) continue;
      const Plane plane = plane_of(i + 1);
      in[i] = plane.data;
      steps[i] = plane.row_stride * element;
      if (plane.col_stride == 0) repeated |= 1U << i;
    }
    const RowKernel kernel = call_.kernel;
    const int64_t rows = by_row ? tile.rows : 1;
    const int64_t length = by_row ? tile.cols : tile.rows * tile.cols;
    for (int64_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; row > 0 && i < inputs; ++i)
        in[i] = static_cast<const std::byte*>(in[i]) + steps[i];
      kernel(static_cast<std::byte*>(out.data) + row * out.row_stride * element, in.data(), length,
             repeated);
    }
    if (out.data != tile.planes[0].data) copy_plane(tile.planes[0], out, tile.rows, tile.cols);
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

  // Short rows are packed end to end and run as one.
  static bool runs_by_row(const Tiling::Tile& tile) { return tile.cols >= 64 || tile.rows == 1; }

  Plane buffered(const Tiling::Tile& tile, std::size_t i) {
    const Plane buffer{&buffers_[i * kBufferBytes], call_.compute, tile.cols, 1};
    // A broadcast input is often the same from one tile to the next.
    const Contents wanted{tile.planes[i], tile.rows, tile.cols};
    if (i > 0 && contents_[i] != wanted) {
      copy_plane(buffer, tile.planes[i], tile.rows, tile.cols);
      contents_[i] = wanted;
    }
    return buffer;
  }

  const Call& call_;
  Arrays arrays_;
  Scratch<std::byte> buffers_;
  std::array<Contents, Tiling::kMaxArrays> contents_;
};

void map_tiles(const Call& call, Arrays arrays) {
  Tiling tiling(arrays);
  // Tiles may outgrow the buffers if they take whole rows, as then none needs one after all.
  const Tiling::Tile first = tiling.first_tile();
  bool needs_buffers = first.cols < 64 || first.rows == 1;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    needs_buffers = needs_buffers || !BufferedMap::is_usable(call, arrays, first, i);
  }
  if (!needs_buffers) tiling.limit_tiles(Tiling::kUnbuffered);
  parallel_evenly(
      tiling.tile_count(), tiling.tile_cost(), [call, arrays, tiling](int64_t begin, int64_t end) {
        BufferedMap buffered(call, arrays);
        tiling.for_each(begin, end, [&](const Tiling::Tile& tile) { buffered.run(tile); });
      });
}

}  // namespace

void map(const Formula& formula, const Array& out, std::initializer_list<ArrayRef> inputs,
         DType dtype, std::span<const double> settings) {
  if (settings.empty() && map_small_row(formula, out, inputs, dtype)) return;
  std::array<const Array*, Tiling::kMaxArrays> list{&out};
  std::ranges::transform(inputs, list.begin() + 1, &ArrayRef::array);
  const Arrays arrays(list.data(), inputs.size() + 1);
  const bool native =
      dtype < DType::Int64 && formula.select(dtype) != nullptr &&
      std::ranges::all_of(arrays, [&](const Array* array) { return holds_only(*array, dtype); });
  const DType compute = native ? dtype : compute_type(dtype);
  Call call{formula.select(compute), compute};

  // Single values are converted once.
  std::array<int64_t, Tiling::kMaxArrays> values;  // Each has room for any compute type.
  const auto convert = [&](std::size_t i, const Plane& value) {
    copy_plane({&values[i], compute}, value, 1, 1);
    call.in[i] = &values[i];
  };
  for (std::size_t i = 0; i < settings.size(); ++i)
    convert(inputs.size() + i, Plane::of(&settings[i], 0));
  for (std::size_t i = 0; can_repeat(inputs.size(), compute) && i < inputs.size(); ++i) {
    const Array& input = *arrays[i + 1];
    if (!is_one_value(input)) continue;
    convert(i, {input.data(), input.dtype()});
    call.repeated |= 1U << i;
  }
  are_one_row(arrays, call) ? map_row(call, arrays, formula.cost) : map_tiles(call, arrays);
}

}  // namespace spool::kernels
