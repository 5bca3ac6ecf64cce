#include <cmath>
#include <spool/io/internal/onnx/import/windows.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::io::onnx {
namespace {

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias,
                const ConvOptions& options) {
  return std::array{conv1d, conv2d, conv3d}[x.dim() - 3](x, weight, bias, options);
}

Kernel map_conv(Setup& node) {
  const auto options = [attributes = WindowAttributes(node), groups = node.integer("group", 1),
                        activation = node.absorb_activation()](const Shape& x,
                                                               const Tensor& weight) {
    const Windows w = attributes.over(x, weight);
    return ConvOptions{w.stride, Padding::sides(w.before, w.after), w.dilation, groups, activation};
  };
  node.join = [options](ConvChain& chain, In in) {
    return chain.add_conv(in[1], in[2], options(chain.shape(), in[1]));
  };
  return [options](In in) { return convolve(in[0], in[1], in[2], options(in[0].shape(), in[1])); };
}

Kernel map_conv_transpose(Setup& node) {
  return [attributes = WindowAttributes(node), groups = node.integer("group", 1),
          extra = Dims(node.list("output_padding")),
          shape = Dims(node.list("output_shape"))](In in) {
    const Windows w = attributes.transposed(in[0].shape(), in[1], extra, shape);
    const Dims before = at_least_zero(w.before);
    const Dims after = at_least_zero(w.after);
    const auto op = std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[w.rank() - 1];
    Tensor y =
        op(in[0], in[1], {}, {w.stride, Padding::sides(before, after), 0, groups, w.dilation});
    y = pad_by_difference(y, padding_of(before, after), padding_of(w.before, w.after));
    return in[2].defined() ? y + reshape(in[2], Dims::filled(w.rank(), 1).inserted(0, y.size(1)))
                           : y;
  };
}

// Whether Spool's poolings, which are PyTorch's, can pad like this by themselves.
bool has_plain_padding(const Windows& w) {
  for (int64_t i = 0; i < w.rank(); ++i) {
    if (w.before[i] != w.after[i] || 2 * w.before[i] > w.kernel[i]) return false;
  }
  return true;
}

bool overhangs(const Windows& w) { return std::ranges::max(w.overhang) > 0; }

// Turns positions within each `padded` plane into those within all of `x`.
Tensor whole_positions(Tensor positions, const Shape& padded, const Dims& before, const Shape& x,
                       bool column_major) {
  const Shape plane = x.slice(2, x.size());
  const Shape planes = x.slice(0, 2).joined(Dims::filled(plane.size(), 1));
  Tensor whole = reshape(arange(planes.product()), planes) * plane.product();
  for (int64_t i = plane.size(); i-- > 0;) {
    const Dims inner = column_major ? plane.slice(0, i) : plane.slice(i + 1, plane.size());
    whole = whole + (positions % padded[i + 2] - before[i]) * inner.product();
    positions = floor_divide(positions, padded[i + 2]);
  }
  return whole;
}

Kernel map_max_pool(Setup& node) {
  const WindowAttributes attributes(node);
  const bool wants_positions = node.wants(1);
  if (!wants_positions) {
    node.join = [=](ConvChain& chain, In /*in*/) {
      const Windows w = attributes.over(chain.shape());
      return has_plain_padding(w) &&
             chain.add_max_pool(w.rank(), w.kernel, {w.stride, w.before, w.dilation, overhangs(w)});
    };
  }
  return [=, column_major = node.flag("storage_order")](In in) -> Tensors {
    const Windows w = attributes.over(in[0].shape());
    Tensor x = in[0];
    MaxPoolOptions options{w.stride, w.before, w.dilation, overhangs(w)};
    Dims added = Dims::filled(w.rank(), 0);
    if (!has_plain_padding(w)) {
      x = pad(is_floating(x.dtype()) ? x : cast(x, DType::Float32),
              padding_of(w.before, w.beyond()), PadMode::Constant, -HUGE_VAL);
      options = {w.stride, 0, w.dilation};
      added = w.before;
    }
    if (!wants_positions) {
      const auto op = std::array{max_pool1d, max_pool2d, max_pool3d}[w.rank() - 1];
      return {cast(op(x, w.kernel, options), in[0].dtype())};
    }
    const auto op = std::array{max_pool1d_with_indices, max_pool2d_with_indices,
                               max_pool3d_with_indices}[w.rank() - 1];
    const Pooled found = op(x, w.kernel, options);
    return {cast(found.values, in[0].dtype()),
            whole_positions(found.indices, x.shape(), added, in[0].shape(), column_major)};
  };
}

// The sum of each window of `x`, whose padding is filled with `border`.
Tensor window_sums(const Tensor& x, const Windows& w, double border = 0) {
  const Tensor inside = pad(x, padding_of(w.before, w.after), PadMode::Constant, border);
  const Tensor padded = pad(inside, padding_of(Dims::filled(w.rank(), 0), w.overhang));
  const Tensor weight = ones(Shape{x.size(1), 1}.joined(w.kernel), x.dtype());
  return convolve(padded, weight, {}, {w.stride, 0, w.dilation, x.size(1)});
}

Kernel map_average_pool(Setup& node) {
  return [attributes = WindowAttributes(node),
          counts_padding = node.flag("count_include_pad")](In in) {
    const Tensor& x = in[0];
    const Windows w = attributes.over(x.shape());
    if (has_plain_padding(w) && std::ranges::max(w.dilation) == 1) {
      const auto op = std::array{avg_pool1d, avg_pool2d, avg_pool3d}[w.rank() - 1];
      return op(x, w.kernel, {w.stride, w.before, overhangs(w), counts_padding});
    }
    const Tensor plane = ones(x.shape().replaced(0, 1).replaced(1, 1), x.dtype());
    return window_sums(x, w) / window_sums(plane, w, counts_padding ? 1 : 0);
  };
}

Kernel map_lp_pool(Setup& node) {
  return
      [attributes = WindowAttributes(node), p = static_cast<double>(node.integer("p", 2))](In in) {
        return pow(window_sums(pow(abs(in[0]), p), attributes.over(in[0].shape())), 1 / p);
      };
}

Kernel map_global_lp_pool(Setup& node) {
  return [p = static_cast<double>(node.integer("p", 2))](In in) {
    check(in[0].dim() > 2, "the input {} is not [N, C, ...]", in[0].shape());
    return norm(in[0], p, Dims::iota(in[0].dim()).slice(2, in[0].dim()), true);
  };
}

template <Tensor (*kOp)(const Tensor&, bool)>
Kernel global(Setup& /*node*/) {
  return [](In in) { return kOp(in[0], true); };
}

constexpr Operator kOperators[] = {
    {"AveragePool", "X", map_average_pool},
    {"Conv", "XWw", map_conv},
    {"ConvTranspose", "XWw", map_conv_transpose},
    {"GlobalAveragePool", "X", global<global_avg_pool>},
    {"GlobalLpPool", "X", map_global_lp_pool},
    {"GlobalMaxPool", "X", global<global_max_pool>},
    {"LpPool", "X", map_lp_pool},
    {"MaxPool", "X", map_max_pool, 2},
};

}  // namespace

Operators convolution_operators() { return kOperators; }

}  // namespace spool::io::onnx
