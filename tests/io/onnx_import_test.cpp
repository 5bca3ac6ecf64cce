#include <thread>

#include "io/onnx_models.hpp"

namespace spool::test {
namespace {

std::string names_of(const nn::Named<Tensor>& tensors) {
  std::set<std::string> names;
  for (const auto& [name, value] : tensors) names.insert(name);
  return io::onnx::listed(names, " ");
}

// y = relu(x w^T + b) / 2 + mask.
Graph dense_layer() {
  return graph_of({{"Gemm", {"x", "body.0.weight", "body.0.bias"}, {"a"}, {{"transB", 1}}},
                   {"Relu", {"a"}, {"b"}},
                   {"Mul", {"b", "half"}, {"c"}},
                   {"Add", {"c", "mask"}, {"y"}}},
                  {{"body.0.weight", tensor<float>({1, 2, -3, -4}, {2, 2})},
                   {"body.0.bias", tensor<float>({1, 0})},
                   {"half", full({1}, 0.5)},
                   {"mask", tensor<float>({0, -1e9})}});
}

}  // namespace

TEST_CASE("an imported model is an ordinary module") {
  io::OnnxModel model = imported(dense_layer());
  const Tensor x = ones({1, 2});
  CHECK(names_of(model.named_parameters()) == "body.0.bias body.0.weight");
  CHECK(model.buffers().empty());
  CHECK(!model.is_training());
  check_values(select(model(x), 1, 0), {2});

  io::OnnxModel copy = nn::clone(model);
  optim::SGD sgd(model.parameters(), {.lr = 1});
  sum(model(x)).backward();
  sgd.step();
  check_values(model.state_dict().at("body.0.weight"), {0.5, 1.5, -3, -4});
  check_values(select(copy(x), 1, 0), {2});

  const TempFolder folder;
  io::save(model, folder / "tuned.spool");
  io::load(copy, folder / "tuned.spool");
  CHECK(identical(copy(x), model(x)));

  nn::Sequential extended(std::move(copy), nn::Tanh());
  extended.to(DType::Float64);
  check_values(extended(cast(x, DType::Float64)), {std::tanh(1.25), -1});
}

TEST_CASE("names that are no path of modules become one word") {
  const std::vector<std::string> names{"a", "a.b", "a_", ".c", "d..e", "onnx::MatMul_3"};
  std::vector<Weight> weights;
  weights.reserve(names.size());
  for (const std::string& name : names) weights.push_back({name, ones({2})});
  io::OnnxModel model = imported(graph_of({{"Sum", names, {"y"}}}, weights));
  CHECK(names_of(model.named_parameters()) == "_c a.b a_ a__ d__e onnx::MatMul_3");
  check_values(model(ones({})), {6, 6});
}

TEST_CASE("PyTorch's notes decide what is trained") {
  const TempFolder folder;
  std::vector<Weight> weights{
      {"temperature", ones({})}, {"table", ones({2})}, {"val_1", ones({2})}, {"val_2", ones({2})}};
  const auto folded = [](const std::string& name, const std::string& sources) {
    return wire::text(
        13, wire::text(1, name) + wire::entry(4, "pkg.onnxscript.optimizer.folded_from", sources));
  };
  write_with(
      graph_of({{"Sum", {"temperature", "table", "val_1", "val_2"}, {"y"}}}, weights),
      wire::entry(16, "pkg.torch.export.ExportedProgram.graph_signature",
                  "\n# inputs\np_t: PARAMETER target='temperature'\np_w: PARAMETER target='w'\n"
                  "b_table: BUFFER target='table' persistent=True\nx: USER_INPUT\n") +
          folded("val_1", "['val_0', 'w']") + folded("val_2", "['table']"),
      folder / "model.onnx");
  const io::OnnxModel model = io::load_onnx(folder / "model.onnx");
  CHECK(names_of(model.named_parameters()) == "temperature val_1");
  CHECK(names_of(model.named_buffers()) == "table");
}

TEST_CASE("batch norm and dropout follow the module's mode") {
  // As an exporter leaves a new layer, with its equal tensors merged.
  Graph graph = graph_of(
      {{"BatchNormalization", {"x", "ones", "zeros", "zeros", "ones"}, {"y"}, {{"epsilon", 0.0}}}},
      {{"ones", ones({1})}, {"zeros", zeros({1})}});
  io::OnnxModel model = imported(graph);
  const Tensor x = tensor<float>({1, 5}, {2, 1});
  check_values(model(x), {1, 5});
  model.train();
  check_values(model(x), {-1, 1});
  check_values(concat(model.parameters()), {1, 0});
  check_values(concat(model.buffers()), {0.3, 1.7});

  graph.nodes[0].attributes.emplace("training_mode", 1);
  model = imported(graph);
  CHECK(model.is_training());
  model.eval();
  check_values(model(x), {1, 5});

  model = imported(graph_of({{"Dropout", {"x", "ratio"}, {"y"}}}, {{"ratio", full({}, 0.75)}}));
  check_values(min(model(ones({1000}))), {1});
  model.train();
  const Tensor dropped = model(ones({1000}));
  check_values(stack({min(dropped), max(dropped)}), {0, 4});
}

TEST_CASE("a Relu is fused only if nothing else needs its input") {
  Graph graph = dense_layer();
  graph.outputs = {{"a"}, {"b"}};
  const std::vector<Tensor> outputs = imported(graph).run({ones({1, 2})});
  check_values(outputs[0], {4, -7});
  check_values(outputs[1], {4, 0});
}

TEST_CASE("a pooling's positions may be used before its values") {
  Graph graph = graph_of({{"MaxPool", {"x"}, {"a", "b"}, {{"kernel_shape", List{2}}}},
                          {"Neg", {"b"}, {"z"}},
                          {"Relu", {"a"}, {"y"}}});
  graph.outputs.push_back({"z", DType::Int64});
  const std::vector<Tensor> outputs = imported(graph).run({tensor<float>({-2, -1, 3}, {1, 1, 3})});
  check_values(outputs[0], {0, 3});
  check_values(outputs[1], {-1, -2});
}

TEST_CASE("a file without initializers has its weights in Constant nodes") {
  std::vector<Node> nodes{{"Constant", {}, {"w"}, {{"value", ones({2, 2})}}},
                          {"MatMul", {"x", "w"}, {"y"}}};
  CHECK(names_of(imported(graph_of(nodes)).named_parameters()) == "w");
  CHECK(imported(graph_of(nodes, {{"other", ones({})}})).parameters().empty());
  nodes.push_back({"Constant", {}, {""}, {{"value_int", 1}}});
  check_error([&] { imported(graph_of(nodes)); }, {"Constant node has no name"});
}

TEST_CASE("Resize picks the nearest inputs that ONNX Runtime does") {
  const std::vector<Weight> scales{{"scales", tensor<float>({0.6})}};
  const Node node{"Resize",
                  {"x", "", "scales"},
                  {"y"},
                  {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}}};
  const Tensor x = arange(10, DType::Float32);
  check_values(imported(graph_of({node}, scales))(x), {0, 1, 3, 5, 6, 8});
  check_values(imported(graph_of({{"Resize", {"x", "scales"}, {"y"}}}, scales, 10))(x),
               {0, 2, 4, 5, 7, 9});
}

TEST_CASE("values are freed at their last use") {
  std::vector<Node> chain{{"Identity", {"x"}, {"0"}},
                          {"Identity", {"50"}, {"y"}}};  // Out of order.
  for (int i = 0; i < 50; ++i)
    chain.push_back({"Neg", {std::to_string(i)}, {std::to_string(i + 1)}});
  io::OnnxModel model = imported(graph_of(chain));
  const Tensor x = ones({1 << 16});
  reset_peak_memory();
  const int64_t before = memory_stats().live;
  CHECK(identical(model(x), x));
  CHECK(memory_stats().peak - before < 4 * x.numel() * size_of(x.dtype()));
}

TEST_CASE("threads can share a model") {
  io::OnnxModel model = imported(dense_layer());
  std::vector<Tensor> results(4);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      const NoGrad no_grad;
      for (int run = 0; run < 100; ++run) results[i] = model(full({1, 2}, 1.0 * i));
    });
  }
  threads.clear();
  check_values(select(concat(results), 1, 0), {0.5, 2, 3.5, 5});
}

TEST_CASE("inputs must be as the file declares them") {
  Graph graph = dense_layer();
  graph.inputs[0].shape = {"batch", 2};
  io::OnnxModel model = imported(graph);
  check_error([&] { model(ones({4, 3})); }, {"x: float32 [batch, 2]", "float32 [4, 3]"});
  check_error([&] { model(ones({4, 2}, DType::Int64)); }, {"int64 [4, 2]"});
  check_error([&] { model.run({}); }, {"takes 1 inputs"});
  check_error([&] { imported(dense_layer())(ones({4, 3})); }, {"Gemm 'a'", "[4, 3]"});
}

TEST_CASE("all that is not supported is listed in one error") {
  const TempFolder folder;
  write_with(graph_of({{"Loop", {"x"}, {"a"}},
                       {"Relu", {"a"}, {"b"}, {{"slope", 0.1}}},
                       {"Resize", {"b", "", "b"}, {"c"}, {{"mode", "lanczos"}}},
                       {"Cast", {"c"}, {"d"}, {{"to", 17}}},
                       {"Softmax", {"d"}, {"e"}, {{"axis", 1.0}}},
                       {"Add", {"e"}, {"f"}},
                       {"Neg", {"f", "f"}, {"y"}},
                       {"Bernoulli", {"x"}, {"unused"}}}),
             wire::text(5, wire::tensor_header("small", {0}, 3)) +
                 wire::text(1, wire::text(4, "Relu") + wire::text(7, "com.example")),
             folder / "model.onnx");
  check_error(
      [&] { io::load_onnx(folder / "model.onnx"); },
      {"model.onnx", "operator Loop", "Relu with attribute slope", "Resize with mode = lanczos",
       "Cast to dtype float8e4m3fn", "Softmax with another type of axis", "Add without input 1",
       "Neg with 2 inputs", "operator Bernoulli", "dtype int8", "operator com.example.Relu"});
  check_error([] { imported(graph_of({{"Relu", {"x"}, {"y"}}}, {}, io::onnx::kNewestOpset + 1)); },
              {"Relu of opset"});
}

TEST_CASE("all that one node lacks is listed") {
  const auto check_refused = [](const Node& node, const std::vector<std::string_view>& lacks) {
    check_error([&] { imported(graph_of({node})); }, lacks);
  };
  check_refused({"Resize",
                 {"x"},
                 {"y"},
                 {{"mode", "lanczos"}, {"nearest_mode", "up"}, {"antialias", 1.0}, {"blur", 1}}},
                {"mode = lanczos", "nearest_mode = up", "another type of antialias",
                 "attribute blur", "without scales or sizes"});
  check_refused({"LSTM",
                 {"x", "x", "", "", "", "", "", "x", "x"},
                 {"y"},
                 {{"input_forget", 1}, {"clip", 1.0}, {"direction", "up"}}},
                {"without input 2", "with 9 inputs", "peepholes", "input_forget = 1",
                 "attribute clip", "direction = up"});
  check_refused({"BatchNormalization", {"x"}, {"y"}, {{"spatial", 0}}},
                {"without input 1", "without input 4", "spatial = 0"});
  check_refused({"MaxPool", {"x"}, {"y"}, {{"pads", List(10)}, {"strides", List{0}}}},
                {"more than 3 axes", "strides of 0", "without kernel_shape"});
}

}  // namespace spool::test
