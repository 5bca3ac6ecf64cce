#include <spool/io/io.hpp>

#include "examples/workplace.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("each model learns, and predicts the same from its file alone") {
  for (const std::string model : {"cnn", "lenet", "mlp"}) {
    const ImageWorkplace place("mnist");
    const std::string output = place.run("--batch-size 16 --out 'new/a b' --model " + model);
    CHECK(output.contains("epoch 4/4 100%  loss"));
    CHECK(last_line(output) == "test accuracy: 1.0000\n");

    std::filesystem::remove(place.folder / "train-images-idx3-ubyte.gz");
    CHECK(place.run("--predict 'new/a b/model.spool'") == last_line(output));
    place.check_refused("", "train-images-idx3-ubyte");
  }
}

TEST_CASE("the file holds the training set's mean and deviation") {
  const ImageWorkplace place("mnist", 4, 4, 2);
  place.run("--model mlp --epochs 1");
  const StateDict state = io::load(place.folder / "model.spool");
  // Uniform noise in [0, 100), plus 150 in a quarter of the pixels.
  check_values(state.at("pixel_mean"), {49.5 + 37.5}, 0.02);
  check_values(state.at("pixel_std"), {std::sqrt(833.25 + 150 * 150 * 0.25 * 0.75)}, 0.02);
}

TEST_CASE("a seed gives the same file on 1, 2 and 3 threads, and another seed does not") {
  const ImageWorkplace place("mnist", 28, 28, 10);
  for (const std::string model : {"cnn", "lenet", "mlp"}) {
    const std::string common = " --epochs 1 --model " + model;
    const auto trained = [&](const std::string& flags) {
      place.run(flags + common);
      return read_file(place.folder / "model.spool");
    };
    const std::string first = trained("--threads 1");
    CHECK((trained("--threads 2") == first));
    CHECK((trained("--threads 3") == first));
    CHECK((trained("--seed 1") != first));
  }
}

TEST_CASE("the example explains what it cannot do, and keeps the earlier model") {
  const ImageWorkplace place("mnist", 8, 8, 2);
  place.run("--epochs 1");
  const std::string saved = read_file(place.folder / "model.spool");
  place.check_refused("--model lenet", "at least 12 pixels");
  place.check_refused("--model resnet", "--model");
  place.check_refused("--epochs 0", "--epochs");
  place.check_refused("--lr -1", "lr");
  place.check_refused("--lr 1e30", "diverged");
  place.check_refused("--predict log", "cannot load 'log'");
  place.check_refused("--predict '" + fixture("io/version1.spool").string() + "'", "not saved by");
  CHECK((read_file(place.folder / "model.spool") == saved));

  const std::string predict = "--predict '" + (place.folder / "model.spool").string() + "'";
  ImageWorkplace("mnist", 8, 9, 2)
      .check_refused(predict, "for 8x8 images in 2 classes, but the test set has 8x9");
  ImageWorkplace("mnist", 8, 8, 4).check_refused(predict, "4 classes");
}
