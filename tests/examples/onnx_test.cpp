#include "examples/workplace.hpp"
#include "io/onnx_models.hpp"

namespace spool::test {

TEST_CASE("onnx describes a model, and runs it on .npy files") {
  const Workplace place("onnx");
  nn::Linear model(3, 2);
  io::save_onnx(model, ones({1, 3}), place.folder / "model.onnx");
  CHECK(place.run("model.onnx") ==
        "input   input: float32 [batch, 3]\n"
        "output  output: float32 [batch, 2]\n"
        "size    8 parameters in 2 tensors, 32 bytes\n");

  const Tensor x = randn({5, 3});
  io::save(cast(x, DType::Float64), place.folder / "x.npy");
  place.run("model.onnx x.npy --output y.npy");
  check_close(io::load_tensor(place.folder / "y.npy"), model(x));
  place.check_refused("model.onnx y.npy", "was given float32 [5, 2]");
  place.check_refused("x.npy", "not an ONNX");
  place.check_refused("", "give a model");
}

TEST_CASE("mnist also writes its model as ONNX") {
  const ImageWorkplace place("mnist");
  const std::string output = place.run("--epochs 1 --lr 1e-4");
  io::OnnxModel model = io::load_onnx(place.folder / "model.onnx");
  const data::TensorDataset set = data::read_mnist(place.folder.path(), data::Split::Test);
  const Tensor right = argmax(model(cast(set.inputs(), DType::Float32)), 1) == set.targets();
  check_values(mean(cast(right, DType::Float32)), {number_after("test accuracy: ", output)}, 1e-4);
}

TEST_CASE("onnx --check counts the cases that pass, are wrong and are refused") {
  const Workplace place("onnx");
  place.check_refused("--check .", "no model.onnx");
  const auto add_case = [&](const std::string& type) {
    const std::filesystem::path data = place.folder / "cases" / type / "test_data_set_0";
    create_directories(data);
    write_graph(graph_of({{type, {"x"}, {"y"}}}), data.parent_path() / "model.onnx");
    const std::string header = wire::tensor_header("", {2});
    write_file(data / "input_0.pb", header + wire::text(9, wire::bytes_of(tensor({-1.F, 2.F}))));
    write_file(data / "output_0.pb", header + wire::text(9, wire::bytes_of(tensor({1.F, 2.F}))));
  };
  add_case("Abs");
  add_case("Loop");
  CHECK(place.run("--check cases") == "1 passed, 0 wrong, 1 refused\n");
  add_case("Neg");
  CHECK(place.run("--check cases", false) ==
        "wrong: cases/Neg: output y is off by up to 4.0\n1 passed, 1 wrong, 1 refused\n");
}

}  // namespace spool::test
