#pragma once

// Ops that reorder, repeat or blank elements. Each result is a new tensor.

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// `x` with each of `dims` reversed.
Tensor flip(const Tensor& x, const Ints& dims);

/// `x` moved forward by `shifts` along `dims`, wrapping round. No `dims` moves the flattened
/// tensor.
Tensor roll(const Tensor& x, const Ints& shifts, const Ints& dims = {});

/// `x` as a whole, repeated `reps` times along the last axes. More `reps` than axes add new ones.
Tensor tile(const Tensor& x, const Ints& reps);

/// Each slice along `dim`, or each element of the flattened tensor, `repeats` times in a row.
Tensor repeat_interleave(const Tensor& x, int64_t repeats, std::optional<int64_t> dim = {});
/// The same with one integer count for each slice, or one for all.
Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<int64_t> dim = {});

/// The matrices in `x`'s last two axes, with zeros above `diagonal`. 0 is the main one; 1 is
/// higher.
Tensor tril(const Tensor& x, int64_t diagonal = 0);
/// The same with zeros below `diagonal`.
Tensor triu(const Tensor& x, int64_t diagonal = 0);

/// Which part of a channel's number gives its place within a block of pixels.
enum class BlockOrder : std::uint8_t {
  DepthMajor,  ///< The low part, as in PyTorch's pixel_shuffle and ONNX's "CRD".
  BlockMajor,  ///< The high part, as in TensorFlow and ONNX's "DCR".
};

/// Turns [..., C * block * block, H, W] into [..., C, H * block, W * block].
Tensor depth_to_space(const Tensor& x, int64_t block, BlockOrder order = BlockOrder::DepthMajor);
/// The inverse of depth_to_space().
Tensor space_to_depth(const Tensor& x, int64_t block, BlockOrder order = BlockOrder::DepthMajor);
/// PyTorch's name for depth_to_space().
Tensor pixel_shuffle(const Tensor& x, int64_t upscale_factor);
/// PyTorch's name for space_to_depth().
Tensor pixel_unshuffle(const Tensor& x, int64_t downscale_factor);

/// Pads the last `block.size()` axes of `x` with zeros, as pad() does, and deals their positions
/// into `block.product()` batches, joined along axis 0: [N, C, H, W] becomes
/// [N * bh * bw, C, H / bh, W / bw].
Tensor space_to_batch(const Tensor& x, const Dims& block, const std::vector<int64_t>& padding = {});
/// The inverse of space_to_batch(), with `crops` for its `padding`.
Tensor batch_to_space(const Tensor& x, const Dims& block, const std::vector<int64_t>& crops = {});

}  // namespace spool
