#include <spool/core/internal/float_mode.hpp>
#include <spool/kernels/activation.hpp>
#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/chunks.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/partial_sums.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/workspace.hpp>
#include <utility>

namespace spool::kernels {
namespace {

// What the weight is applied to. Backward computes it again, which costs less than keeping it.
Array input_of(const Convolution& conv, const Chunk& chunk, Workspace& workspace) {
  Array x = chunk.of(conv.x);
  if (conv.before == nullptr) return x;
  Array normalized = workspace.images(x.shape(), x.dtype());
  normalize_channels(normalized, x, *conv.before);
  return normalized;
}

// The channels-last gradient before the ReLU, but after the pooling.
Array gradient_before_relu(const ConvGradients& grads, const Convolution& conv, const Chunk& chunk,
                           Workspace& workspace) {
  Array grad = workspace.channels_last(chunk.of(grads.y));
  if (grads.after == nullptr && !conv.relu) return grad;
  const Array y = chunk.of(conv.y);
  Array before = workspace.images(y.shape(), y.dtype());
  if (grads.after != nullptr) normalize_channels_backward(before, grad, y, *grads.after);
  if (conv.relu) map(relu_backward, before, {grads.after != nullptr ? before : grad, y});
  return before;
}

}  // namespace

void conv_forward(const Convolution& conv, ChannelMoments* moments) {
  if (conv.y.numel() == 0) {
    if (moments != nullptr) *moments = channel_moments(conv.y);
    return;
  }
  const FlushDenormals flush;
  const ConvForward convolve =
      prepare_forward(conv.geometry, contiguous(conv.weight), contiguous(conv.bias), conv.relu);
  const Chunks chunks(conv.geometry);
  std::vector<ChannelMoments> parts(moments != nullptr ? chunks.count() : 0);
  chunks.for_each([&](const Chunk& chunk) {
    chunks.look_past(chunk, {conv.x, conv.y});
    Workspace workspace;
    const Array x = input_of(conv, chunk, workspace);
    const Array y = chunk.of(conv.y);
    if (conv.pool == nullptr) {
      convolve(y, x);
    } else {
      const Array unpooled = workspace.images(chunk.of(conv.geometry.y), y.dtype());
      convolve(unpooled, x);
      max_pool(y, chunk.of(conv.positions), unpooled, *conv.pool);
    }
    if (moments != nullptr) parts[chunk.index] = channel_moments(y);
  });
  if (moments != nullptr) *moments = merge(parts);
}

void conv_backward(const ConvGradients& grads, const Convolution& conv) {
  if (grads.y.numel() == 0) {
    for (const Array& grad : {grads.x, grads.weight, grads.bias}) {
      if (grad.defined()) fill(grad, 0);
    }
    if (grads.before != nullptr) *grads.before = ChannelSums(grads.x.size(1));
    return;
  }
  const FlushDenormals flush;
  const ConvGeometry& geometry = conv.geometry;
  const ConvBackward propagate = prepare_backward(
      geometry, grads.y.dtype(), grads.x.defined() ? contiguous(conv.weight) : Array());
  const bool by_maxima = conv.pool != nullptr && grads.weight.defined() &&
                         pooled::pays_off(geometry, *conv.pool, grads.y.dtype());
  const bool passes_norm_on = grads.before != nullptr && grads.weight.defined() && !by_maxima &&
                              takes_norm(geometry, grads.y.dtype());
  const Chunks chunks(geometry);
  const PartialSums weight(grads.weight, by_tap_strides(geometry.weight), chunks.count());
  std::vector<ChannelSums> for_bias(grads.bias.defined() ? chunks.count() : 0);
  std::vector<ChannelSums> for_norm(grads.before != nullptr ? chunks.count() : 0);

  chunks.for_each([&](const Chunk& chunk) {
    chunks.look_past(chunk, {grads.x, grads.y, conv.y, conv.x});
    Workspace workspace;
    Array grad_y = gradient_before_relu(grads, conv, chunk, workspace);
    if (grads.bias.defined()) for_bias[chunk.index] = channel_sums(grad_y);
    const bool needs_input = grads.weight.defined() && !passes_norm_on;
    const Array x = needs_input ? input_of(conv, chunk, workspace) : Array();
    const Array grad_x = chunk.of(grads.x);
    Array grad_weight = weight.part(chunk.index);
    if (by_maxima) {
      pooled::weight_gradient({{}, std::exchange(grad_weight, {}), grad_y},
                              chunk.of(conv.positions), x, geometry);
    }
    if (!grad_x.defined() && !grad_weight.defined()) return;
    if (conv.pool != nullptr) {
      const Array unpooled = workspace.images(chunk.of(geometry.y), grad_y.dtype());
      pool_scatter(unpooled, grad_y, chunk.of(conv.positions), *conv.pool);
      grad_y = unpooled;
    }
    if (passes_norm_on) {
      return propagate({grad_x, grad_weight, grad_y, conv.before, &for_norm[chunk.index]},
                       chunk.of(conv.x));
    }
    propagate({grad_x, grad_weight, grad_y}, x);
    if (grads.before == nullptr) return;
    for_norm[chunk.index] = channel_gradient_sums(grad_x, chunk.of(conv.x), *conv.before);
  });

  weight.add_up();
  if (grads.before != nullptr) *grads.before = merge(for_norm);
  if (!grads.bias.defined()) return;
  copy_plane({grads.bias.data(), grads.bias.dtype(), 0, 1},
             Plane::of(merge(for_bias).plain.data(), 0), 1, grads.bias.numel());
}

}  // namespace spool::kernels
