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

void add_conv2d(OpTable& table, const std::string& note, const Shape& x, const Shape& weight,
                const ConvOptions& options) {
  table.add({"conv2d",
             note,
             {x, weight, {weight[0]}},
             [options](const Inputs& in) { return conv2d(in[0], in[1], in[2], options); },
             [options](const Refs& in) { return convolution(in, options); }});
}

void add_rows(OpTable& table) {
  add_conv2d(table, "plain", {2, 3, 7, 6}, {4, 3, 3, 2}, {});
  add_conv2d(table, "one channel, many pixels", {4, 1, 24, 24}, {6, 1, 5, 5}, {.padding = 2});
  add_conv2d(table, "strided, with leftovers", {2, 5, 10, 9}, {18, 5, 3, 3},
             {.stride = {2, 3}, .padding = {1, 0}, .activation = Activation::ReLU});
  add_conv2d(table, "padding per side", {1, 2, 5, 5}, {3, 2, 2, 3},
             {.padding = Padding::sides({0, 3}, {2, 1})});
  add_conv2d(table, "dilated groups", {2, 6, 8, 8}, {4, 3, 3, 3},
             {.padding = 1, .dilation = 2, .groups = 2});
  add_conv2d(table, "depthwise", {3, 19, 7, 9}, {19, 1, 3, 3}, {.padding = 1, .groups = 19});
  add_conv2d(table, "depthwise, strided", {2, 5, 9, 8}, {5, 1, 5, 3},
             {.stride = 2, .padding = 2, .groups = 5});
  add_conv2d(table, "pointwise", {2, 20, 3, 4}, {70, 20, 1, 1}, {});
  add_conv2d(table, "pointwise, strided", {2, 4, 5, 5}, {3, 4, 1, 1}, {.stride = 2});
  add_conv2d(table, "Winograd, ragged tiles", {3, 13, 11, 10}, {17, 13, 3, 3},
             {.padding = 1, .activation = Activation::ReLU});
  add_conv2d(table, "Winograd, several tasks", {26, 12, 9, 10}, {12, 12, 3, 3}, {});
  add_conv2d(table, "no samples", {0, 2, 4, 4}, {3, 2, 3, 3}, {});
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

  const Tensor x = ones({1, 2, 8, 8});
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
