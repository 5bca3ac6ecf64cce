// Trains a GPT or an LSTM to predict the next character of a text, and lets it write some more.

#include <cmath>
#include <iostream>
#include <print>

#include "language_models.hpp"
#include "program.hpp"

using namespace spool;

namespace {

constexpr int64_t kContext = 64;
constexpr int64_t kBatchSize = 12;

struct Flags {
  std::string file;
  std::string encoding = "UTF-8";
  std::string model = "gpt";
  int steps = 2000;
  double lr = 2e-3;
  int sample = 500;
  double temperature = 0.8;
};

// 1. The text, as one token per character.
struct Text {
  data::Vocabulary vocabulary;
  Tensor tokens;
};

Text read_characters(const Flags& flags) {
  const std::string text = data::read_text(flags.file, {.encoding = flags.encoding});
  const data::Vocabulary vocabulary = data::Vocabulary::characters(text);
  const Tensor tokens = vocabulary.encode(text);
  if (tokens.numel() < 2 * kContext) {
    throw Error("'" + flags.file + "' needs at least " + std::to_string(2 * kContext) +
                " characters");
  }
  return {vocabulary, tokens};
}

// 2. The model. A GPT learns faster from embeddings that start small.
std::unique_ptr<nn::Layer> make_model(const Flags& flags, int64_t vocabulary, bool tiny) {
  if (flags.model == "lstm") {
    return std::make_unique<language::CharLstm>(vocabulary, tiny ? 32 : 256);
  }
  auto gpt = std::make_unique<language::Gpt>(vocabulary, tiny ? 32 : 128, tiny ? 1 : 4, kContext);
  nn::init::normal(gpt->token.weight, 0, 0.02);
  nn::init::normal(gpt->position.weight, 0, 0.02);
  return gpt;
}

// 3. The loss on the windows of `length` tokens at `starts`. The targets are one token further on.
Tensor loss_at(nn::Layer& model, const Tensor& tokens, const Tensor& starts, int64_t length) {
  const Tensor positions = flatten(unsqueeze(starts, 1) + arange(length));
  const Tensor inputs = reshape(index_select(tokens, 0, positions), {-1, length});
  return cross_entropy(model(inputs), index_select(tokens, 0, positions + 1));
}

// 4. Training on random windows. The rate warms up, and then falls along a cosine to a tenth.
void train(nn::Layer& model, const Tensor& tokens, const Flags& flags) {
  optim::AdamW adam(model.parameters(), {.lr = flags.lr, .betas = {0.9, 0.99}});
  optim::WarmupCosineLR schedule(adam, flags.steps / 20, flags.steps, flags.lr / 10);
  ProgressBar progress("training", flags.steps * kBatchSize);
  for (int step = 0; step < flags.steps; ++step) {
    adam.zero_grad();
    const Tensor starts = randint(0, tokens.numel() - kContext, {kBatchSize});
    const Tensor loss = loss_at(model, tokens, starts, kContext);
    loss.backward();
    adam.step();
    schedule.step();

    progress.update(kBatchSize, loss.item<double>());
    if (!std::isfinite(progress.mean_loss())) throw Error("training diverged; try a lower --lr");
  }
}

// 5. Validation: the mean loss over every token but the first, window after window.
double mean_loss(nn::Layer& model, const Tensor& tokens) {
  const int64_t count = tokens.numel() - 1;
  double total = 0;
  for (int64_t first = 0; first < count;) {
    const int64_t length = std::min(kContext, count - first);
    const int64_t size = std::min(kBatchSize, (count - first) / length) * length;
    const Tensor loss = loss_at(model, tokens, arange(first, first + size, length), length);
    total += loss.item<double>() * static_cast<double>(size);
    first += size;
  }
  return total / static_cast<double>(count);
}

// 6. Writing: draw a character from the model's prediction, append it, and go on from there.
std::string write(nn::Layer& model, const Text& text, const Flags& flags) {
  Tensor window = slice(text.tokens, 0, -kContext);
  std::string written;
  for (int i = 0; i < flags.sample; ++i) {
    const Tensor logits = model(unsqueeze(window, 0))[-1];
    const Tensor next = multinomial(softmax(logits / flags.temperature, 0), 1);
    written += text.vocabulary.decode(next);
    window = concat({slice(window, 0, 1), next});
  }
  return written;
}

void add_flags(example::Program& app, Flags& flags) {
  app.add_option("file", flags.file, "The text to learn")->required()->check(CLI::ExistingFile);
  app.add_option("--encoding", flags.encoding, "The file's, such as windows-1252");
  app.add_option("--model", flags.model, "Which model")->check(CLI::IsMember({"gpt", "lstm"}));
  app.add_count("--steps", flags.steps, "Training steps");
  app.add_option("--lr", flags.lr, "The peak learning rate");
  app.add_option("--sample", flags.sample, "Characters to write")->check(CLI::Range(0, 1'000'000));
  app.add_option("--temperature", flags.temperature, "Lower is more predictable")
      ->check(CLI::Range(0.001, 1000.0));
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  example::Program program("charlm", "Learns to predict a text's characters, and writes more.");
  add_flags(program, flags);
  return program.run(argc, argv, [&] {
    if (program.quick) flags.steps = std::min(flags.steps, 150);
    const Text text = read_characters(flags);
    const int64_t held_out = text.tokens.numel() * 9 / 10;
    const auto model = make_model(flags, text.vocabulary.size(), program.quick);
    train(*model, slice(text.tokens, 0, 0, held_out), flags);

    model->eval();
    const NoGrad no_grad;
    std::cout << write(*model, text, flags) << "\n\n";
    std::println("validation loss: {:.4f}", mean_loss(*model, slice(text.tokens, 0, held_out)));
  });
}
