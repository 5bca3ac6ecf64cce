#include "io/onnx_models.hpp"

namespace spool::test {
namespace {

namespace fs = std::filesystem;

// A model that adds the weight "w", which is written as given.
struct Adder {
  Adder() { fs::create_directory(inner); }

  Tensor run_with(const std::string& weight) const {
    write_with(graph_of({{"Add", {"x", "w"}, {"y"}}}), wire::text(5, weight), inner / "model.onnx");
    return io::load_onnx(inner / "model.onnx")(zeros({}));
  }
  Tensor run_external(const std::string& location, const std::string& entries = "") const {
    return run_with(wire::tensor_header("w", {2}) + wire::number(14, 1) +
                    wire::entry(13, "location", location) + entries);
  }

  TempFolder outer;
  fs::path inner = outer / "model";
  std::string elements = wire::bytes_of(tensor<float>({1, 2, 3}));
};

}  // namespace

TEST_CASE("weights may be listed, raw or in another file") {
  const Adder adder;
  check_values(adder.run_with(wire::tensor_header("w", {3}) + wire::text(4, adder.elements)),
               {1, 2, 3});
  check_values(adder.run_with(wire::tensor_header("w", {3}) + wire::text(9, adder.elements)),
               {1, 2, 3});
  check_values(adder.run_with(wire::tensor_header("w", {}, 10) + wire::number(5, 0x4000)), {2});
  check_values(adder.run_with(wire::tensor_header("w", {2}, 9) + wire::text(9, {0, 7})), {0, 1});

  fs::create_directory(adder.inner / "data");
  write_file(adder.inner / "data/w", adder.elements);
  check_values(adder.run_external("data/w"), {1, 2});
  check_values(adder.run_external("./data/w",
                                  wire::entry(13, "offset", "4") + wire::entry(13, "length", "8")),
               {2, 3});
}

TEST_CASE("external weights come only from the model's folder, and whole") {
  const Adder adder;
  write_file(adder.outer / "model-other", adder.elements);
  write_file(adder.inner / "w", adder.elements);
  fs::create_symlink(adder.outer / "model-other", adder.inner / "link");
  fs::create_directory_symlink(adder.outer.path(), adder.inner / "up");
  for (const std::string& location :
       {std::string("../model-other"), (adder.outer / "model-other").string(), std::string("link"),
        std::string("up/model-other"), std::string("none/../link")}) {
    check_error([&] { adder.run_external(location); }, {"tensor 'w'", "model's folder"});
  }
  const auto check_refused = [&](const std::string& key, const std::string& value,
                                 std::string_view cause) {
    check_error([&] { adder.run_external("w", wire::entry(13, key, value)); },
                {"tensor 'w'", cause});
  };
  check_refused("location", "gone", "'gone' is missing");
  check_refused("location", ".", "is missing");
  check_refused("offset", "8", "cut short");
  check_refused("offset", "-4", "not a number of bytes");
  check_refused("offset", "9223372036854775807", "cut short");
  check_refused("length", "12", "needs 8 bytes");
}

TEST_CASE("a model that is cut anywhere is refused") {
  const TempFolder folder;
  const fs::path path = folder / "model.onnx";
  write_graph(graph_of({{"Add", {"x", "w"}, {"y"}}}, {{"w", ones({3})}}), path);
  const std::string whole = read_file(path);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    write_file(path, whole.substr(0, size));
    check_error([&] { io::load_onnx(path); }, {"model.onnx", "cut short"});
  }
  check_error([&] { io::load_onnx(folder / "none.onnx"); }, {"none.onnx", "No such file"});
  check_error([&] { io::load_onnx(folder.path()); }, {"directory"});
}

TEST_CASE("an oversized model is refused before anything is allocated") {
  const Adder adder;
  reset_peak_memory();
  const int64_t before = memory_stats().live;
  const auto check_refused = [&](const List& shape, const std::string& elements,
                                 std::string_view cause) {
    check_error([&] { adder.run_with(wire::tensor_header("w", shape) + elements); }, {cause});
  };
  check_refused({1 << 20, 1 << 20}, "", "too many for this machine");
  check_refused({INT64_MAX, INT64_MAX}, "", "too many for this machine");
  check_refused({1 << 24}, wire::text(9, adder.elements), "but it has 12");
  check_refused({1 << 24}, wire::text(4, adder.elements), "its 3 values");
  check_refused({-1}, "", "negative");
  check_refused(List(9, 1), "", "more than 8 axes");
  const std::string value = wire::text(1, "value") + wire::number(20, 4) +
                            wire::text(5, wire::tensor_header("", {1 << 20, 1 << 20}));
  const std::string constant =
      wire::text(2, "y") + wire::text(4, "Constant") + wire::text(5, value);
  write_with(graph_of({}), wire::text(1, constant), adder.inner / "model.onnx");
  check_error([&] { io::load_onnx(adder.inner / "model.onnx"); }, {"too many for this machine"});
  CHECK(memory_stats().peak - before < 1 << 16);

  fs::resize_file(adder.inner / "model.onnx", int64_t{1} << 31);
  check_error([&] { io::load_onnx(adder.inner / "model.onnx"); }, {"cannot exceed 2 GiB"});
}

TEST_CASE("a malformed graph is refused") {
  const auto check_refused = [](const std::vector<Node>& nodes, std::string_view cause) {
    check_error([&] { imported(graph_of(nodes)); }, {cause});
  };
  check_refused({{"Add", {"x", "b"}, {"a"}}, {"Neg", {"a"}, {"b"}}, {"Neg", {"b"}, {"y"}}},
                "cycle");
  check_refused({{"Neg", {"y"}, {"y"}}}, "cycle");
  check_refused({{"Neg", {"z"}, {"y"}}}, "nothing computes 'z'");
  check_refused({{"Neg", {"x"}, {"z"}}}, "nothing computes the output 'y'");
  check_refused({{"Neg", {"x"}, {"y"}}, {"Abs", {"x"}, {"y"}}}, "'y' is defined twice");
  check_refused({{"MaxPool", {"x"}, {"y"}, {{"kernel_shape", List{2}}, {"strides", List{0}}}}},
                "strides of 0");
}

}  // namespace spool::test
