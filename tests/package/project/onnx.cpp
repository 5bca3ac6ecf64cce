// A user's program that exports a model and imports it again.

#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>

using namespace spool;

int main() {
  nn::Linear model(2, 1);
  const Tensor x = randn({4, 2});
  io::save_onnx(model, x, "line.onnx");
  return allclose(io::load_onnx("line.onnx")(x), model(x)) ? 0 : 1;
}
