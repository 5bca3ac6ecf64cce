#pragma once

// The inner loops of reductions. Each works on one block, small enough to stay in cache.

#include <spool/kernels/reduce.hpp>

namespace spool::kernels {

/// The most columns in a block that has a result for each.
inline constexpr int64_t kWidestBlock = 1024;

/// Rows of consecutive elements of a compute type, to be folded in one direction.
struct FoldBlock {
  const void* data;
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  bool each_row;  ///< One result per row, rather than one per column.
};

/// Writes a block's results to `out`. Sum, Min and Max also take bool and uint8, and give int64.
using BlockFolder = void (*)(void* out, const FoldBlock& block);
BlockFolder block_folder(Fold fold, DType compute);

/// For each result, writes `start` plus the first position that holds `wanted` or NaN; the largest
/// int64 if none does.
using BlockSearcher = void (*)(int64_t* out, const FoldBlock& block, const void* wanted,
                               int64_t start);
BlockSearcher block_searcher(DType compute);

}  // namespace spool::kernels
