#pragma once

// Small hand-written forwards that together use every op that can be exported. The tests import
// them again, and bench/peers/onnx_peers.py runs them in ONNX Runtime.

#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>

namespace spool::test {

/// Takes [N, 4, 6, 5], and gives each result of `function` as an output.
struct Forward : nn::Module {
  using Results = std::vector<Tensor>;
  using Function = Results (*)(const Tensor& x, const Forward& self);

  Forward(std::string name, Function function) : name(std::move(name)), function(function) {}
  Results run(const Results& inputs) const { return function(inputs[0], *this); }
  static Tensor input(int64_t batch) { return randn({batch, 4, 6, 5}); }

  /// The first elements of the one parameter, in `shape`.
  Tensor weight(const Shape& shape) const {
    return reshape(slice(pool, 0, 0, shape.product()), shape);
  }

  std::string name;
  Function function;
  Tensor& pool = parameter("pool", randn({256}) / 2);
};

using Results = Forward::Results;

inline Results unary_ops(const Tensor& x, const Forward& /*self*/) {
  const Tensor unit = sigmoid(x) * 0.9 + 0.05;
  return {-x,
          abs(x),
          sign(x),
          floor(x),
          ceil(x),
          round(x),
          square(x),
          sqrt(unit),
          rsqrt(unit),
          reciprocal(unit),
          exp(x),
          expm1(x),
          log(unit),
          log1p(unit),
          sin(x),
          cos(x),
          tan(unit),
          asin(unit),
          acos(unit),
          atan(x),
          sinh(x),
          cosh(x),
          tanh(x),
          asinh(x),
          acosh(unit + 1),
          atanh(unit),
          erf(x),
          isnan(sqrt(x)),
          isinf(1 / relu(x)),
          isfinite(log(x)),
          pow(unit, 1.7),
          clamp(x, -0.5, 0.25),
          clamp(x, {}, 1)};
}

inline Results activations(const Tensor& x, const Forward& self) {
  return {relu(x),
          relu6(x * 5),
          clipped_relu(x, 1),
          leaky_relu(x, 0.2),
          prelu(x, self.weight({4})),
          elu(x, 0.7),
          selu(x),
          gelu(x),
          gelu(x, "tanh"),
          silu(x),
          mish(x),
          hardsigmoid(x * 3),
          hardswish(x * 3),
          softplus(x, 2, 3),
          softmax(x, 1),
          log_softmax(x, -1)};
}

inline Results binary_ops(const Tensor& x, const Forward& self) {
  const Tensor w = self.weight({5});
  const Tensor whole = cast(x * 10, DType::Int64);
  return {x + w,
          2 - x,
          x * w,
          x / (abs(w) + 1),
          pow(abs(x) + 1, w),
          maximum(x, w),
          minimum(x, 0),
          squared_difference(x, w),
          clamp(x, w, w + 1),
          floor_divide(x, 0.7),
          x % -0.7,
          fmod(x, 0.7),
          floor_divide(whole, -3),
          whole % -3,
          fmod(whole, 3),
          whole / 4,
          clamp(whole, -3, 4),
          floor(whole),
          whole == 3,
          whole != 0,
          x < w,
          x <= 0,
          x > 1,
          whole >= 2.5,
          (x > 0) & (x < 1),
          (x > 1) | (x < 0),
          (x > 0) ^ (w > 0),
          ~(x > 0),
          (x > 0) * x,
          where(x > 0, x, 2),
          masked_fill(x, w > 0, -1),
          x / x.size(0)};
}

inline Results reductions(const Tensor& x, const Forward& /*self*/) {
  return {sum(x),
          sum(x > 0, {1, 3}),
          mean(x, 0),
          prod(x, -1, true),
          min(x, 2),
          max(x, {2, 3}, true),
          argmax(x, 1),
          argmin(x, -1, true),
          argmax(x),
          all(x > -2, 1),
          any(x > 2, {1, 2}),
          logsumexp(x, 2),
          norm(x, 1, 1),
          norm(x, 2, {2, 3}),
          var(x, 0),
          stddev(x, -1, {.correction = 0, .keepdim = true}),
          cumsum(x, 2, {.exclusive = true, .reverse = true}),
          topk(x, 2).values,
          argsort(x, 1),
          sort(x, 2, true).values,
          normalize(x)};
}

inline Results movements(const Tensor& x, const Forward& self) {
  const int64_t batch = x.size(0);
  const Tensor index = argmax(x, 1, true);
  Tensor total = zeros_like(x);
  total += x;
  total *= 2;
  return {flatten(x, 0, 1),
          reshape(x, {batch * 2, 1, 60}),
          permute(x, {3, 0, 2, 1}),
          broadcast_to(self.weight({5}), {batch, 2, 5}),
          slice(x, 2, 1, -1, 2),
          slice(x, 3, {}, {}, -2),
          slice(x, 0, 1),
          select(x, 0, -1),
          concat({x, x * 2}, 0),
          stack({x, -x}, 2),
          split(x, {1, 3}, 1)[1],
          unstack(x, 2)[3],
          flip(x, {0, 3}),
          roll(x, 2, 3),
          tile(x, {2, 1, 1, 2}),
          repeat_interleave(x, 2, 1),
          tril(x, 1),
          triu(x),
          pad(x, {1, 2, -1, 0}, PadMode::Constant, 3),
          pad(x, {2, 1}, PadMode::Reflect),
          pad(x, {0, 1, 2, 0}, PadMode::Replicate),
          pad(x, {1, 1}, PadMode::Circular),
          depth_to_space(x, 2),
          gather(x, 1, index),
          index_select(x, 3, tensor({4, 0})),
          x[{arange(batch), argmax(sum(x, {2, 3}), 1)}],
          scatter(x, 1, index, 7),
          scatter_add(x, 1, index, x),
          one_hot(index, 4),
          index_add(x, 1, tensor({1, 1}), slice(x, 1, 0, 2)),
          embedding(index, self.weight({4, 3})),
          full({batch, 2}, 1.5),
          arange(batch),
          matmul(x, eye(5)),
          x * linspace(0, 1, 5),
          detach(x),
          total};
}

inline Results convolutions(const Tensor& x, const Forward& self) {
  const Tensor bias = self.weight({2});
  const Tensor line = flatten(x, 2);
  return {conv2d(x, self.weight({2, 4, 3, 3}), bias,
                 {.stride = 2, .padding = 1, .activation = Activation::ReLU}),
          conv2d(x, self.weight({2, 2, 2, 4}), {}, {.padding = "same", .groups = 2}),
          conv2d(x, self.weight({2, 4, 2, 2}), {},
                 {.stride = 3, .padding = Padding::sides({0, 2}, {3, 0})}),
          conv1d(line, self.weight({2, 4, 3}), bias, {.dilation = 2}),
          conv3d(unsqueeze(x, 1), self.weight({2, 1, 2, 3, 3})),
          conv_transpose2d(x, self.weight({4, 2, 3, 3}), bias,
                           {.stride = 2, .padding = 1, .output_padding = 1}),
          conv_transpose1d(line, self.weight({4, 1, 2}), {},
                           {.stride = 3, .output_padding = 2, .groups = 2}),
          max_pool2d(x, 3, {.stride = 2, .padding = 1}),
          max_pool2d(x, 2, {.ceil_mode = true}),
          max_pool1d(line, 3, {.dilation = 2}),
          min_pool2d(x, 2),
          avg_pool2d(x, 3, {.stride = 2, .padding = 1, .ceil_mode = true}),
          avg_pool2d(x, 3, {.padding = 1, .count_include_pad = false}),
          adaptive_avg_pool2d(x, {3, 1}),
          adaptive_max_pool2d(x, {2, 5}),
          resize_bilinear(x, {9, 4}),
          resize_nearest(x, {12, 7}),
          resize_bilinear(x, {4, 8}, Coordinates::AlignCorners),
          interpolate(x, {.scale_factor = {1.5}, .mode = Interpolation::Bilinear}),
          interpolate(line, {.scale_factor = {2}, .mode = Interpolation::NearestExact})};
}

inline Results normalizations(const Tensor& x, const Forward& self) {
  const Tensor w = self.weight({4});
  return {batch_norm(x, tensor({1.F, 0.F, 2.F, -1.F}), full({4}, 2.0), w, -w,
                     {.activation = Activation::ReLU}),
          batch_norm(x, {}, {}, w, {}, {.training = true}),
          layer_norm(x, {6, 5}),
          layer_norm(x, 5, self.weight({5}), self.weight({5}), 0.1),
          rms_norm(x, 5, self.weight({5})),
          group_norm(x, 2, w, w),
          instance_norm(x),
          local_response_norm(x, 3, {.alpha = 1})};
}

inline Results sequences(const Tensor& x, const Forward& self) {
  const Tensor steps = transpose(select(x, 1, 0), 0, 1);
  const auto weights = [&](int64_t gates) {
    return RecurrentWeights{self.weight({gates * 3, 5}), self.weight({gates * 3, 3}),
                            self.weight({gates * 3}), -2 * self.weight({gates * 3})};
  };
  const LSTMResult long_term = lstm(steps, {}, {}, weights(4));
  const RecurrentResult gated = gru(steps, long_term.c, weights(3), {.reverse = true});
  return {linear(x, self.weight({3, 5}), self.weight({3}), Activation::ReLU),
          linear(flatten(x, 1), self.weight({2, 120})),
          einsum("nchw,ncgw->nhg", {x, x}),
          scaled_dot_product_attention(x, x, x, {.is_causal = true}),
          scaled_dot_product_attention(
              x, -x, x, {.attn_mask = tril(ones({6, 6}, DType::Bool), -1), .scale = 0.3}),
          long_term.output,
          long_term.h,
          gated.output,
          gated.h,
          rnn_tanh(steps, {}, weights(1)).output,
          rnn_relu(steps, gated.h, {self.weight({3, 5}), self.weight({3, 3})}).h};
}

inline std::vector<Forward> forwards() {
  std::vector<Forward> all;
  all.emplace_back("unary", unary_ops);
  all.emplace_back("activations", activations);
  all.emplace_back("binary", binary_ops);
  all.emplace_back("reductions", reductions);
  all.emplace_back("movements", movements);
  all.emplace_back("convolutions", convolutions);
  all.emplace_back("normalizations", normalizations);
  all.emplace_back("sequences", sequences);
  return all;
}

}  // namespace spool::test
