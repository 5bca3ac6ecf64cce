#pragma once

#include <spool/core/array.hpp>
#include <spool/core/generator.hpp>

namespace spool::kernels {

// These fill dense arrays in memory order. An element depends only on the stream and its position.

/// Uniform in [low, high); float32 or float64.
void fill_uniform(const Array& out, double low, double high, RandomStream stream);

/// Normal; float32 or float64.
void fill_normal(const Array& out, double mean, double stddev, RandomStream stream);

/// Uniform in [low, high); int64.
void fill_integers(const Array& out, int64_t low, int64_t high, RandomStream stream);

/// 0 to numel() - 1 in random order; int64.
void fill_permutation(const Array& out, RandomStream stream);

/// out = x times zero with probability `p`, else x / (1 - p). Both are laid out alike, and may be
/// the same array; float32 or float64.
/// If `remembers`, it returns which elements it kept, at one bit each.
Array dropout(const Array& out, const Array& x, double p, RandomStream stream,
              bool remembers = false);

/// The same with the bits that such a call returned, which is quicker than drawing them again.
void repeat_dropout(const Array& out, const Array& x, double p, const Array& kept);

}  // namespace spool::kernels
