#include "examples/workplace.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("xor learns its table") {
  const std::string output = Workplace("xor").run("--quick");
  for (const char* row : {"0 xor 0 =", "1 xor 1 ="}) CHECK(number_after(row, output) < 0.05);
  for (const char* row : {"0 xor 1 =", "1 xor 0 ="}) CHECK(number_after(row, output) > 0.95);
}

TEST_CASE("pinn comes near the exact solution") {
  const Workplace place("pinn");
  CHECK(number_after("largest error:", place.run("--quick")) < 0.1);
  place.check_refused("--steps 0", "--steps");
}

TEST_CASE("autoencoder learns, and writes a sheet of ten by ten samples") {
  const ImageWorkplace place("autoencoder", 8, 12, 2);
  const std::string output = place.run("--quick --epochs 8 --out 'a b'");
  CHECK(number_after("epoch 8/8 100%  loss", output) <
        0.9 * number_after("epoch 1/8 100%  loss", output));
  const std::string png = read_file(place.folder / "a b/samples.png");
  CHECK(png.starts_with("\x89PNG"));
  CHECK((png.substr(16, 8) == std::string{0, 0, 0, 120, 0, 0, 0, 80}));  // The width and height.

  std::filesystem::create_directory(place.folder / "samples.png");
  place.check_refused("--quick", "cannot write");
  ImageWorkplace("autoencoder", 8, 10, 2).check_refused("--quick", "multiples of 4");
}

TEST_CASE("resnet learns") {
  // Of two classes, one has its stripe at an edge and one in the middle, mirrored or not.
  const ImageWorkplace place("resnet", 8, 12, 2);
  CHECK(number_after("test accuracy:", place.run("--quick --epochs 5")) > 0.8);
  std::filesystem::remove(place.folder / "t10k-labels-idx1-ubyte");
  place.check_refused("--quick", "t10k-labels");
}

TEST_CASE("custom_op checks its gradients and trains") {
  CHECK(Workplace("custom_op").run("").contains("agree with finite differences"));
}
