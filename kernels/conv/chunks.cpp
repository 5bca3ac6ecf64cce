#include <bit>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/chunks.hpp>
#include <spool/kernels/product/lookahead.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels {
namespace {

// These two count the elements of x and y together.
constexpr int64_t kCacheElements = int64_t{96} << 10;
constexpr int64_t kLargestImage = int64_t{1} << 20;
constexpr int64_t kLargestWeight = int64_t{128} << 10;
constexpr int64_t kFewestChunks = 8;
constexpr int64_t kFewestPixels = 256;

}  // namespace

Array Chunk::of(const Array& batch) const {
  return batch.defined() ? borrowed(batch, 0, first, images) : batch;
}

Chunks::Chunks(const ConvGeometry& geometry) : images_(geometry.x[0]) {
  const int64_t elements = geometry.x.product() + geometry.y.product();
  const int64_t weight = geometry.weight.product();
  const int64_t pixels = geometry.y.product() / geometry.y[1];
  if (elements > images_ * kLargestImage || weight > kLargestWeight) return;

  // Each chunk packs the weight and has its own sum for the gradient, which it must be worth.
  const auto fitting = static_cast<std::uint64_t>(
      std::max(kFewestChunks, ceil_div(elements, std::max(kCacheElements, 8 * weight))));
  const bool is_clipped = !winograd::pays_off(geometry) && clipped::pays_off(geometry);
  const int64_t fewest_images = is_clipped ? 2 * clipped::kFewestImages : 1;
  const int64_t count = std::min({static_cast<int64_t>(std::bit_ceil(fitting)),
                                  images_ / fewest_images, pixels / kFewestPixels});
  const bool is_balanced = images_ % 2 == 0 || images_ > 2 * kFewestChunks;
  if (count >= kFewestChunks && is_balanced) count_ = count / 2 * 2;
}

Chunk Chunks::at(int64_t index) const {
  const int64_t first = index * images_ / count_;
  return {index, first, (index + 1) * images_ / count_ - first};
}

void Chunks::for_each(FunctionRef<void(const Chunk&)> visit) const {
  parallel_for(count_, 1, [&](int64_t index, int64_t /*end*/) { visit(at(index)); });
}

void Chunks::look_past(const Chunk& chunk, std::initializer_list<ArrayRef> batches) const {
  Lookahead& lookahead = Lookahead::of_this_thread();
  lookahead.clear();
  if (chunk.index + 1 == count_) return;
  const Chunk next = at(chunk.index + 1);
  for (const ArrayRef batch : batches) {
    const Array part = next.of(*batch.array);
    if (!part.defined() || !part.is_dense()) continue;
    lookahead.expect(part.data(), part.numel() * size_of(part.dtype()));
  }
}

}  // namespace spool::kernels
