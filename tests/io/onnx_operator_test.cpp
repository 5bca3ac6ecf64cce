// What the export tests never reach: older opsets, and settings that Spool's own ops lack. The
// expected values are worked out from the operators' specifications.

#include "io/onnx_models.hpp"

namespace spool::test {
namespace {

// Runs one node on `x`, with `others` as its further inputs, and gives its last output.
Tensor run(const std::string& type, int64_t opset, const Tensor& x,
           const std::vector<Tensor>& others = {}, const io::onnx::AttributeMap& attributes = {},
           const std::vector<std::string>& outputs = {"y"}) {
  Graph graph = graph_of({{type, {"x"}, outputs, attributes}}, {}, opset);
  graph.inputs[0].dtype = x.dtype();
  for (const Tensor& other : others) {
    const std::string name = other.defined() ? "input" + std::to_string(graph.weights.size()) : "";
    graph.nodes[0].inputs.push_back(name);
    if (other.defined()) graph.weights.push_back({name, other});
  }
  return imported(graph)(x);
}

Tensor counting(const Shape& shape) {
  return reshape(arange(1, shape.product() + 1, 1, DType::Float32), shape);
}

Tensor ints(const List& values, const Shape& shape = {-1}) { return tensor(values, shape); }

}  // namespace

TEST_CASE("older opsets keep their meanings") {
  const Tensor x = counting({2, 2});
  check_values(run("Add", 6, x, {tensor({10.F, 20.F})}, {{"broadcast", 1}, {"axis", 0}}),
               {11, 12, 23, 24});
  check_values(run("Softmax", 11, zeros({1, 2, 2})), {0.25, 0.25, 0.25, 0.25});
  check_values(run("Softmax", 13, zeros({1, 2, 2})), {0.5, 0.5, 0.5, 0.5});
  check_values(run("Clip", 6, x, {}, {{"min", 2.0}, {"max", 3.0}}), {2, 2, 3, 3});
  check_values(run("Slice", 9, x, {}, {{"starts", List{1}}, {"ends", List{9}}, {"axes", List{1}}}),
               {2, 4});
  check_values(run("Pad", 2, x[0], {}, {{"pads", List{1, 0}}, {"value", 7.0}}), {7, 1, 2});
  check_values(run("ReduceSum", 11, x, {}, {{"axes", List{0}}}), {4, 6});
  check_values(run("Upsample", 7, x[0], {}, {{"scales", std::vector{2.0}}}), {1, 1, 2, 2});
  check_values(run("PRelu", 6, -counting({1, 2, 2}), {tensor({1.F, 2.F})}), {-1, -2, -6, -8});
  check_values(run("GroupNormalization", 18, counting({1, 2, 1}), {full({1}, 3.0), ones({1})},
                   {{"num_groups", 1}, {"epsilon", 0.0}}),
               {-2, 4});
}

TEST_CASE("arithmetic keeps the dtype of its input") {
  const Tensor x = ints({-7, 7});
  CHECK(identical(run("Div", 14, x, {ints({2})}), ints({-3, 3})));
  CHECK(identical(run("Mod", 13, x, {ints({3})}), ints({2, 1})));
  CHECK(identical(run("Pow", 15, ints({4, 9}), {full({}, 0.5)}), ints({2, 3})));
  CHECK(isnan(run("Sign", 13, full({}, NAN))).item<bool>());
  CHECK(identical(run("ReduceMean", 18, ints({1, 2})), ints({1})));
  CHECK(identical(run("ReduceSum", 13, tensor({1, 2})), tensor({3})));
  CHECK(
      identical(run("ReduceSumSquare", 18, x, {}, {{"noop_with_empty_axes", 1}}), ints({49, 49})));
  CHECK(identical(run("ReduceMax", 20, ints({}, {0})), ints({INT64_MIN})));
  CHECK(identical(run("ArgMax", 13, ints({3, 1, 3}), {}, {{"select_last_index", 1}}), ints({2})));
  check_values(run("Gemm", 13, counting({2, 1}), {counting({2, 1}), ones({1, 1})},
                   {{"transA", 1}, {"alpha", 2.0}, {"beta", 3.0}}),
               {13});
}

TEST_CASE("shapes and indices may count from the end") {
  const Tensor x = counting({2, 3});
  CHECK(run("Reshape", 14, x, {ints({0, 1, -1})}).shape() == Shape{2, 1, 3});
  CHECK(run("Unsqueeze", 13, x, {ints({-1, 0})}).shape() == Shape{1, 2, 3, 1});
  check_values(run("Shape", 15, x, {}, {{"start", -1}}), {3});
  check_values(run("Split", 18, x, {}, {{"axis", -1}, {"num_outputs", 2}}, {"a", "y"}), {3, 6});
  check_values(run("Slice", 13, x[0], {ints({-1}), ints({INT64_MIN}), {}, ints({-2})}), {3, 1});
  check_values(run("Gather", 13, x, {ints({-1, 0})}, {{"axis", 1}}), {3, 1, 6, 4});
  check_values(run("GatherND", 13, x, {ints({-1, 0}, {2, 1})}, {{"batch_dims", 1}}), {3, 4});
  check_values(run("ScatterND", 18, x, {ints({-1, 1}, {2, 1}), x}, {{"reduction", "add"}}),
               {1, 2, 3, 9, 12, 15});
  check_values(run("OneHot", 11, ints({-1, 5}), {ints({2}), tensor({0.F, 3.F})}), {0, 3, 0, 0});
  check_values(run("Pad", 19, x[0], {ints({4, 0})}, {{"mode", "reflect"}}), {1, 2, 3, 2, 1, 2, 3});
  check_values(run("Pad", 19, x[0], {ints({1, -1})}, {{"mode", "wrap"}}), {2, 1, 2});
  check_error([&] { run("Pad", 19, x[0], {ints({INT64_MAX, INT64_MAX})}, {{"mode", "wrap"}}); },
              {"do not fit axis 0"});
  check_error([&] { run("Gather", 13, x, {ints({2})}); }, {"Gather 'y'", "index 2"});
}

TEST_CASE("the pieces of a split need no sequence") {
  const auto last_piece = [](const Tensor& sizes) {
    return imported(graph_of({{"SplitToSequence", {"x", "sizes"}, {"pieces"}, {{"axis", 1}}},
                              {"SequenceAt", {"pieces", "last"}, {"y"}}},
                             {{"sizes", sizes}, {"last", ints({-1}, {})}}))(counting({1, 5}));
  };
  check_values(last_piece(ints({2}, {})), {5});
  check_values(last_piece(ints({2, 3})), {3, 4, 5});
}

TEST_CASE("windows may be padded unevenly") {
  const Tensor x = counting({1, 1, 4});
  const List two{2};
  check_values(run("Conv", 11, x, {ones({1, 1, 2})}, {{"auto_pad", "SAME_LOWER"}}), {1, 3, 5, 7});
  check_values(run("ConvTranspose", 11, counting({1, 1, 2}), {ones({1, 1, 2}), ones({1})},
                   {{"strides", two}, {"output_shape", List{5}}}),
               {2, 2, 3, 3, 1});
  const auto spread = [](const std::string& auto_pad, int64_t stride) {
    return run("ConvTranspose", 11, counting({1, 1, 2}), {ones({1, 1, 1})},
               {{"strides", List{stride}}, {"auto_pad", auto_pad}});
  };
  check_values(spread("SAME_LOWER", 2), {1, 0, 2, 0});
  check_values(spread("SAME_UPPER", 2), {0, 1, 0, 2});
  check_values(spread("SAME_LOWER", 3), {0, 1, 0, 0, 2, 0});
  check_values(run("MaxPool", 12, -x, {}, {{"kernel_shape", two}, {"auto_pad", "SAME_UPPER"}}),
               {-1, -2, -3, -4});
  check_values(run("MaxPool", 12, counting({1, 2, 2}), {},
                   {{"kernel_shape", two}, {"pads", List{1, 0}}}, {"values", "y"}),
               {0, 1, 2, 3});
  check_values(run("AveragePool", 19, x, {}, {{"kernel_shape", two}, {"pads", List{0, 1}}}),
               {1.5, 2.5, 3.5, 4});
  check_values(run("AveragePool", 19, x, {},
                   {{"kernel_shape", two},
                    {"dilations", two},
                    {"pads", List{1, 0}},
                    {"count_include_pad", 1}}),
               {1, 2, 3});
  check_values(
      run("LRN", 13, counting({1, 2, 1}), {}, {{"size", 2}, {"alpha", 2.0}, {"beta", 1.0}}),
      {1.0 / 6, 2.0 / 5});
}

TEST_CASE("Resize has more grids and filters than Spool's ops") {
  const Tensor x = counting({4});
  const auto to = [&](int64_t size, const io::onnx::AttributeMap& attributes) {
    return run("Resize", 19, x, {{}, {}, ints({size})}, attributes);
  };
  check_values(to(2, {}), {1, 3});
  check_values(to(2, {{"nearest_mode", "round_prefer_ceil"}}), {2, 4});
  check_values(to(2, {{"mode", "linear"}}), {1.5, 3.5});
  check_values(to(2, {{"mode", "linear"}, {"antialias", 1}}), {1.625, 3.375});
  check_values(to(2, {{"mode", "cubic"}}), {1.40625, 3.59375});
}

TEST_CASE("a GRU resets its state before the product unless told otherwise") {
  // With zero weights both gates are 1/2, and the candidate sees only its recurrent bias of 1.
  const std::vector<Tensor> others{zeros({1, 3, 1}), zeros({1, 3, 1}),
                                   tensor<float>({0, 0, 0, 0, 0, 1}, {1, 6})};
  check_values(run("GRU", 14, ones({1, 1, 1}), others), {std::tanh(1) / 2});
  check_values(run("GRU", 14, ones({1, 1, 1}), others, {{"linear_before_reset", 1}}),
               {std::tanh(0.5) / 2});
}

TEST_CASE("causal attention sees all of the past") {
  const Tensor x = zeros({1, 1, 2, 1});
  const Tensor values = counting({1, 1, 2, 1});
  check_values(
      run("Attention", 23, x, {x, values, {}, zeros({1, 1, 1, 1}), full({1, 1, 1, 1}, 6.0)},
          {{"is_causal", 1}}),
      {3.5, 3});
}

}  // namespace spool::test
