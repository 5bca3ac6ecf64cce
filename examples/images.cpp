// Learns to tell pictures apart, from a folder that has one subfolder per class.
//
//   ./run images --data pets
//   ./run images --predict new_pet.jpg

#include <algorithm>
#include <print>

#include "program.hpp"
#include "residual_models.hpp"
#include "saved_model.hpp"

using namespace spool;

namespace {

struct Flags {
  std::string data;
  std::string validation;
  std::vector<std::string> predict;
  std::string out = "runs/images";
  int size = 48;
  int epochs = 0;
  bool flip = false;
  bool resume = false;
};

// 1. The model. Its buffers save the classes' names and the pictures' size with the weights, so
// that one file has all it takes to name a new picture.
struct Classifier : nn::Layer {
  Classifier(const std::vector<std::string>& classes, int64_t size) {
    buffer("classes", data::pack_strings(classes));
    buffer("size", tensor({size}, {}));
    int64_t channels = 16;
    for (const int64_t width : {32, 64, 128}) {
      body.push_back(vision::residual(channels, width, 2));
      channels = width;
    }
    vision::add_classifier(body, channels, std::ssize(classes));
  }

  Tensor forward(const Tensor& pixels) override { return body(pixels / 127.5 - 1); }

  nn::Sequential& body = child("body", nn::Sequential(vision::conv_norm(3, 16), nn::ReLU()));
};

// 2. The data. Pictures are decoded once if they fit into a gigabyte, and else in every epoch, by
// the loader's threads.
data::AnyDataset read(const std::string& folder, int64_t size,
                      const std::vector<std::string>& classes = {}) {
  const data::ImageFolder pictures(folder, {.size = size, .class_names = classes});
  if (pictures.size() * 3 * size * size > 1 << 30) return pictures;
  return data::cache(pictures);
}

// Unless another folder is given for validation, a fifth of the pictures is held out.
std::vector<data::AnyDataset> read_and_split(const Flags& flags) {
  const data::AnyDataset pictures = read(flags.data, flags.size);
  if (flags.validation.empty()) return data::random_split(pictures, {0.8, 0.2});
  return {pictures, read(flags.validation, flags.size, pictures.class_names())};
}

// 3. Training. Each epoch sees the pictures moved a little, and mirrored if that keeps their class.
// The validation pictures stay as they are.
void train(const Flags& flags) {
  const std::vector<data::AnyDataset> parts = read_and_split(flags);
  const std::vector<std::string> classes = parts[0].class_names();
  if (classes.size() < 2 || parts[1].size() == 0) {
    throw Error("it takes at least 2 classes and 5 pictures to train on");
  }
  std::println("training on {} pictures in {} classes", parts[0].size(), classes.size());
  const data::Transform vary =
      data::compose({data::random_crop(flags.size, {.padding = flags.size / 12}),
                     data::random_horizontal_flip(flags.flip ? 0.5 : 0)});
  data::DataLoader training(data::map(parts[0], vary), {.batch_size = 32, .shuffle = true});
  data::DataLoader validation(parts[1], {.batch_size = 32});

  // A small folder needs more passes, to make enough steps.
  const int64_t epochs =
      flags.epochs > 0 ? flags.epochs : std::clamp<int64_t>(1000 / training.size(), 10, 60);
  Classifier model(classes, flags.size);
  optim::AdamW adam(model.parameters(), {.weight_decay = 0.05});
  optim::OneCycleLR schedule(adam, 4e-3, epochs * training.size());
  Trainer trainer(
      model, adam,
      {.epochs = epochs,
       .step_schedule = &schedule,
       .folder = flags.out,
       .resume = flags.resume,
       .settings = {{"--size", std::to_string(flags.size)}, {"--flip", flags.flip ? "on" : "off"}},
       .title = "Pictures in " + flags.data});
  trainer.fit(training, validation);
  std::println("saved {}", RunPaths{flags.out}.model.string());
  std::println("validation accuracy: {:.4f}", trainer.evaluate(validation)["accuracy"]);
}

// 4. Predicting. The buffers rebuild the model, and a new picture is read as the others were.
void predict(const Flags& flags) {
  const StateDict state = example::load_trained(flags.out, "classes");
  const std::vector<std::string> classes = data::unpack_strings(state.at("classes"));
  const auto size = state.at("size").item<int64_t>();
  Classifier model(classes, size);
  model.load_state_dict(state);
  model.eval();
  const NoGrad no_grad;
  for (const std::string& file : flags.predict) {
    const Tensor picture = data::read_image(file, {.channels = 3, .size = size});
    const Tensor logits = model(unsqueeze(picture, 0))[0];
    std::println("{}: {}", file, example::likeliest(logits, classes));
  }
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  example::Program program("images", "Learns to name the class of a picture.");
  auto* folder = program.add_option("--data", flags.data, "A folder with one subfolder per class");
  folder->type_name("DIR");
  program.add_option("--validation", flags.validation, "Another like it, to score the model on")
      ->type_name("DIR");
  program
      .add_option("--predict", flags.predict, "Name these pictures' classes with the saved model")
      ->type_name("PICTURE")
      ->default_str("")
      ->excludes(folder);
  program.add_option("--out", flags.out, "The folder of the model and its report")
      ->type_name("DIR");
  program.add_option("--size", flags.size, "The side that pictures get")
      ->check(CLI::Range(16, 1024));
  program.add_count("--epochs", flags.epochs, "Passes over the pictures; by default 10 to 60");
  program.add_flag("--flip", flags.flip, "Mirror pictures at random; not for writing or arrows");
  program.add_flag("--resume", flags.resume, "Go on from the last checkpoint");
  return program.run(argc, argv, [&] {
    if (!flags.predict.empty()) return predict(flags);
    if (flags.data.empty()) throw Error("give --data DIR to train, or --predict PICTURE");
    if (program.quick) flags.size = 16;
    if (program.quick && flags.epochs == 0) flags.epochs = 2;
    train(flags);
  });
}
