#include "support/op_table.hpp"

namespace spool::test {
namespace {

int64_t on_axis(const Dims& option, int64_t axis) { return option[option.size() == 1 ? 0 : axis]; }

Ref convolution(const Refs& in, const ConvOptions& options) {
  const Ref& x = in[0];
  const Ref& weight = in[1];
  const int64_t rank = x.shape.size() - 2;
  Shape shape{x.shape[0], weight.shape[0]};
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t padded =
        x.shape[i + 2] + on_axis(options.padding.before, i) + on_axis(options.padding.after, i);
    const int64_t reach = (weight.shape[i + 2] - 1) * on_axis(options.dilation, i) + 1;
    shape.push_back((padded - reach) / on_axis(options.stride, i) + 1);
  }
  const int64_t channels = weight.shape[1];
  const int64_t pixels = x.shape.slice(2, rank + 2).product();
  const Shape window = weight.shape.slice(2, rank + 2);
  return generate(shape, [&](const Index& out) {
    double sum = in[2][{out[1]}];
    for_each_index(window, [&](const Index& tap) {
      Index at{out[0], out[1] / (shape[1] / options.groups) * channels};
      for (int64_t i = 0; i < rank; ++i) {
        at.push_back(out[i + 2] * on_axis(options.stride, i) +
                     tap[i] * on_axis(options.dilation, i) - on_axis(options.padding.before, i));
        if (at.back() < 0 || at.back() >= x.shape[i + 2]) return;
      }
      const double* values = &x.values[x.offset(at)];
      const double* factors = &weight.values[weight.offset(Index{out[1], 0}.joined(tap))];
      for (int64_t c = 0; c < channels; ++c)
        sum += values[c * pixels] * factors[c * window.product()];
    });
    return options.activation == Activation::ReLU ? std::max(sum, 0.0) : sum;
  });
}

// Each input element adds its multiple of the weight to a result of `shape`.
Ref transposed(const Refs& in, const ConvTransposeOptions& options, const Shape& shape) {
  const Ref& x = in[0];
  const Ref& weight = in[1];
  Ref y = generate(shape, [&](const Index& out) { return in[2][{out[1]}]; });
  for_each_index(x.shape, [&](const Index& from) {
    for_each_index(weight.shape.erased(0), [&](const Index& tap) {
      Index to{from[0], from[1] / (x.shape[1] / options.groups) * weight.shape[1] + tap[0]};
      for (int64_t i = 0; i + 2 < shape.size(); ++i) {
        to.push_back(from[i + 2] * on_axis(options.stride, i) +
                     tap[i + 1] * on_axis(options.dilation, i) -
                     on_axis(options.padding.before, i));
        if (to.back() < 0 || to.back() >= shape[i + 2]) return;
      }
      y[to] += x[from] * weight[tap.inserted(0, from[1])];
    });
  });
  return y;
}

void add_conv(OpTable& table, const std::string& note, const Shape& x, const Shape& weight,
              const ConvOptions& options) {
  const auto conv = std::array{conv1d, conv2d, conv3d}[x.size() - 3];
  table.add({"conv" + std::to_string(x.size() - 2) + "d",
             note,
             {x, weight, {weight[0]}},
             [=](const Inputs& in) { return conv(in[0], in[1], in[2], options); },
             [=](const Refs& in) { return convolution(in, options); }});
}

void add_transposed(OpTable& table, const std::string& note, const Shape& x, const Shape& weight,
                    const ConvTransposeOptions& options, const Shape& y) {
  const auto conv = std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[x.size() - 3];
  table.add({"conv_transpose" + std::to_string(x.size() - 2) + "d",
             note,
             {x, weight, {y[1]}},
             [=](const Inputs& in) { return conv(in[0], in[1], in[2], options); },
             [=](const Refs& in) { return transposed(in, options, y); }});
}

void add_rows(OpTable& table) {
  add_conv(table, "plain", {2, 3, 7, 6}, {4, 3, 3, 2}, {});
  add_conv(table, "one channel, many pixels", {4, 1, 24, 24}, {6, 1, 5, 5}, {.padding = 2});
  add_conv(table, "strided, with leftovers", {2, 5, 10, 9}, {18, 5, 3, 3},
           {.stride = {2, 3}, .padding = {1, 0}, .activation = Activation::ReLU});
  add_conv(table, "padding per side", {1, 2, 5, 5}, {3, 2, 2, 3},
           {.padding = Padding::sides({0, 3}, {2, 1})});
  add_conv(table, "dilated groups", {2, 6, 8, 8}, {4, 3, 3, 3},
           {.padding = 1, .dilation = 2, .groups = 2});
  add_conv(table, "depthwise", {3, 19, 7, 9}, {19, 1, 3, 3}, {.padding = 1, .groups = 19});
  add_conv(table, "depthwise, strided", {2, 5, 9, 8}, {5, 1, 5, 3},
           {.stride = 2, .padding = 2, .groups = 5});
  add_conv(table, "depthwise, 7x7", {2, 3, 10, 9}, {3, 1, 7, 7}, {.padding = 3, .groups = 3});
  add_conv(table, "depthwise, with pixels between the windows", {2, 4, 11, 10}, {4, 1, 2, 2},
           {.stride = 3, .groups = 4});
  add_conv(table, "mostly padding, few inputs", {36, 3, 4, 5}, {152, 3, 3, 6}, {.padding = {1, 2}});
  add_conv(table, "few outputs, many inputs", {1, 98, 31, 34}, {6, 49, 3, 2},
           {.stride = {2, 1}, .padding = 1, .dilation = {1, 2}, .groups = 2});
  add_conv(table, "many outputs, strided", {3, 19, 11, 12}, {85, 19, 2, 3}, {.stride = 2});
  add_conv(table, "pointwise", {2, 20, 3, 4}, {70, 20, 1, 1}, {});
  add_conv(table, "pointwise, strided", {2, 4, 5, 5}, {3, 4, 1, 1}, {.stride = 2});
  add_conv(table, "Winograd, ragged tiles", {6, 15, 15, 19}, {17, 15, 3, 3},
           {.padding = 1, .activation = Activation::ReLU});
  add_conv(table, "Winograd, several tasks", {26, 16, 9, 10}, {16, 16, 3, 3}, {});
  add_conv(table, "Winograd, one image in stripes", {1, 16, 18, 290}, {12, 16, 3, 3}, {});
  add_conv(table, "one image in stripes", {1, 2, 40, 53}, {9, 2, 4, 2}, {.stride = {2, 1}});
  add_conv(table, "one output channel", {3, 3, 20, 48}, {1, 3, 3, 3},
           {.stride = {1, 2}, .padding = 1});
  add_conv(table, "mostly padding", {9, 27, 3, 4}, {70, 27, 5, 3},
           {.padding = {2, 1}, .activation = Activation::ReLU});
  add_conv(table, "mostly padding, with windows off the image", {40, 18, 2, 5}, {50, 9, 2, 4},
           {.stride = {1, 2}, .padding = {3, 2}, .dilation = {1, 2}, .groups = 2});
  add_conv(table, "large weight", {1, 65, 5, 8}, {102, 65, 4, 5}, {.stride = {1, 2}});
  add_conv(table, "no samples", {0, 2, 4, 4}, {3, 2, 3, 3}, {});
  table.add({"conv2d",
             "same, unbatched",
             {{2, 5, 6}, {3, 2, 2, 4}, {3}},
             [](const Inputs& in) { return conv2d(in[0], in[1], in[2], {.padding = "same"}); },
             [](Refs in) {
               in[0].shape = in[0].shape.inserted(0, 1);
               Ref y = convolution(in, {.padding = Padding::sides({0, 1}, {1, 2})});
               y.shape = y.shape.erased(0);
               return y;
             }});
  add_conv(table, "causal", {2, 3, 11}, {5, 3, 3},
           {.padding = Padding::sides(4, 0), .dilation = 2});
  add_conv(table, "mostly padding, in chunks", {300, 8, 13}, {9, 8, 9}, {.padding = 4});
  add_conv(table, "strided groups", {2, 4, 9}, {6, 2, 3}, {.stride = 2, .padding = 1, .groups = 2});
  add_conv(table, "plain", {2, 2, 4, 5, 4}, {3, 2, 3, 3, 3}, {.padding = 1});
  add_conv(table, "depthwise", {1, 3, 5, 4, 6}, {3, 1, 2, 1, 3},
           {.stride = {2, 1, 2}, .padding = {1, 0, 2}, .dilation = {1, 1, 2}, .groups = 3});

  add_transposed(table, "output padding", {2, 3, 5}, {3, 4, 3},
                 {.stride = 2, .padding = 1, .output_padding = 1}, {2, 4, 10});
  add_transposed(table, "output padding past the stride", {1, 2, 4}, {2, 2, 2},
                 {.output_padding = 2, .dilation = 3}, {1, 2, 9});
  add_transposed(table, "doubling", {2, 5, 4, 3}, {5, 18, 4, 4}, {.stride = 2, .padding = 1},
                 {2, 18, 8, 6});
  add_transposed(table, "gaps, groups, sides", {2, 4, 3, 3}, {4, 3, 2, 1},
                 {.stride = 3, .padding = Padding::sides({0, 2}, {1, 0}), .groups = 2},
                 {2, 6, 7, 5});
  add_transposed(table, "Winograd", {6, 31, 15, 16}, {31, 16, 3, 3}, {.padding = {1, 2}},
                 {6, 16, 15, 14});
  add_transposed(table, "mostly padding", {16, 33, 2, 2}, {33, 32, 4, 4},
                 {.stride = 2, .padding = 1}, {16, 32, 4, 4});
  add_transposed(table, "no samples", {0, 2, 3, 3}, {2, 3, 2, 2}, {}, {0, 3, 4, 4});
  add_transposed(table, "plain", {1, 2, 2, 3, 2}, {2, 3, 2, 2, 3}, {.stride = {2, 1, 2}},
                 {1, 3, 4, 4, 5});
  table.add({"conv_transpose2d",
             "same",
             {{1, 2, 3, 4}, {2, 3, 5, 1}, {3}},
             [](const Inputs& in) {
               return conv_transpose2d(in[0], in[1], in[2], {.stride = 2, .padding = "same"});
             },
             [](const Refs& in) {
               return transposed(in, {.stride = 2, .padding = {1, 0}}, {1, 3, 6, 8});
             }});

  const Tensor x = ones({1, 2, 8, 8});
  const Tensor weight = ones({2, 3, 3, 3});
  table.add_error("conv1d", [=] { conv1d(x, weight); }, {"3 axes"});
  table.add_error("conv3d", [=] { conv3d(x, ones({1, 1, 1, 1, 1}), ones({2})); }, {"bias [2]"});
  table.add_error("conv_transpose1d", [] { conv_transpose1d(ones({3, 4}), ones({2, 3, 3})); },
                  {"3 channels", "[2, 3, 3]"});
  table.add_error("conv_transpose2d",
                  [=] { conv_transpose2d(x, weight, {}, {.stride = 2, .output_padding = 2}); },
                  {"output_padding [2, 2]"});
  table.add_error("conv_transpose2d", [=] { conv_transpose2d(x, weight, {}, {.padding = 5}); },
                  {"leaves nothing"});
  table.add_error("conv_transpose3d",
                  [=] { conv_transpose3d(cast(x, DType::Int32), ones({1, 1, 1, 1, 1})); },
                  {"int32"});
  table.add_error("conv2d", [x] { conv2d(x, ones({4, 3, 3, 3})); },
                  {"[1, 2, 8, 8]", "[4, 3, 3, 3]"});
  table.add_error("conv2d", [x] { conv2d(x, ones({1, 2, 3, 3}), {}, {.dilation = {5, 4}}); },
                  {"[5, 4]", "spans 11"});
  table.add_error("conv2d", [x] { conv2d(x, ones({1, 2, 3, 3}), {}, {.stride = 0}); }, {"stride"});
  table.add_error("conv2d", [x] { conv2d(x, ones({3, 1, 3, 3}), {}, {.groups = 2}); },
                  {"2 groups"});
}

const OpFamily family("conv", add_rows);

}  // namespace
}  // namespace spool::test
