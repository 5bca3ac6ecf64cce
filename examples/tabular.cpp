// Learns to predict one column of a spreadsheet from the others.
//
//   ./run tabular --data houses.csv --target price
//   ./run tabular --predict new_houses.csv

#include <algorithm>
#include <print>

#include "program.hpp"
#include "saved_model.hpp"

using namespace spool;

namespace {

struct Flags {
  std::string data;
  std::string predict;
  std::string out = "runs/tabular";
  data::CsvOptions csv;
  int epochs = 200;
  bool resume = false;
};

// 1. The model. The table's encoding says how a row becomes numbers. As a buffer it is saved with
// the weights, so that one file has all it takes to predict from another spreadsheet.
struct Predictor : nn::Layer {
  explicit Predictor(const data::TableEncoding& encoding)
      : target(encoding.target.value()),
        body(child("body",
                   nn::Sequential{nn::Linear(encoding.width(), 128), nn::ReLU(),
                                  nn::Linear(128, 128), nn::ReLU(), nn::Linear(128, outputs())})) {
    buffer("encoding", encoding.to_tensor());
  }

  int64_t outputs() const { return target.is_text() ? std::ssize(target.categories) : 1; }

  // A network works best with numbers near one, so a price is scaled up only at the very end.
  Tensor forward(const Tensor& rows) override {
    return target.is_text() ? body(rows) : body(rows) * target.std + target.mean;
  }

  Tensor loss(const Tensor& output, const Tensor& truth) const {
    if (target.is_text()) return cross_entropy(output, truth);
    return mse_loss(output / target.std, truth / target.std);
  }

  data::ColumnEncoding target;
  nn::Sequential& body;
};

// 2. Training. A fifth of the rows is held out. When the loss on them stops falling, the model has
// begun to learn the rest by heart, so the Trainer stops and goes back to its best epoch.
void train(const Flags& flags) {
  const data::Table table = data::read_csv(flags.data, flags.csv);
  if (table.size() < 10) throw Error("it takes at least 10 rows with a target to train on");
  if (table.class_names().size() == 1) throw Error("every row has the same target");
  const std::vector<data::AnyDataset> parts = data::random_split(table, {0.8, 0.2});
  const int64_t batch_size = std::clamp<int64_t>(table.size() / 100, 16, 256);
  data::DataLoader training(parts[0], {.batch_size = batch_size, .shuffle = true});
  data::DataLoader validation(parts[1], {.batch_size = 256});

  Predictor model(table.encoding());
  const bool has_classes = model.target.is_text();
  optim::AdamW adam(model.parameters(), {.lr = 2e-3});
  optim::ReduceLROnPlateau schedule(adam, {.factor = 0.3, .patience = 3});
  Trainer trainer(
      model, adam,
      {.epochs = flags.epochs,
       .task = has_classes ? Task::Classification : Task::Regression,
       .loss = [&](const Tensor& output, const Tensor& truth) { return model.loss(output, truth); },
       .epoch_schedule = &schedule,
       .patience = 10,
       .keep_best = true,
       .folder = flags.out,
       .resume = flags.resume,
       .title = "Predicting " + model.target.name,
       .feature_names = table.encoding().feature_names()});
  trainer.fit(training, validation);

  const Evaluation result = trainer.evaluate(validation);
  std::println("saved {}", RunPaths{flags.out}.model.string());
  if (has_classes) {
    std::println("validation accuracy: {:.4f}", result["accuracy"]);
  } else {
    std::println("validation mean error: {:.5g}", result["mae"]);
  }
}

// 3. Predicting. The saved encoding rebuilds the model, and reads the new file as the old was read.
void predict(const Flags& flags) {
  const StateDict state = example::load_trained(flags.out, "encoding");
  data::TableEncoding encoding = data::TableEncoding::from_tensor(state.at("encoding"));
  Predictor model(encoding);
  model.load_state_dict(state);
  model.eval();
  const NoGrad no_grad;

  encoding.target.reset();  // Every row gets an answer, whether or not the file has one for it.
  const data::Table table = data::read_csv_like(encoding, flags.predict, flags.csv.format);
  int64_t row = 0;
  for (const data::Batch& batch : data::DataLoader(table, {.batch_size = 256})) {
    for (const Tensor& output : unstack(model(batch.input))) {
      std::print("line {}: ", table.line(row++));
      if (model.target.is_text()) {
        std::puts(example::likeliest(output, model.target.categories).c_str());
      } else {
        std::println("{:.7g}", output);
      }
    }
  }
}

void add_flags(example::Program& program, Flags& flags) {
  data::CsvOptions& csv = flags.csv;
  auto* file =
      program.add_option("--data", flags.data, "A CSV or TSV file to train on")->type_name("FILE");
  file->needs(
      program.add_option("--target", csv.target, "The column to predict")->type_name("COLUMN"));
  program.add_option("--predict", flags.predict, "Apply the saved model to a file's rows")
      ->type_name("FILE")
      ->excludes(file);
  program.add_option("--out", flags.out, "The folder of the model and its report")
      ->type_name("DIR");
  program.add_count("--epochs", flags.epochs, "The most passes over the rows");
  program.add_flag("--resume", flags.resume, "Go on from the last checkpoint");
  program.add_flag(
      "--classify,!--regress", [&](int64_t on) { csv.classify = on > 0; },
      "Whether a target's numbers are classes");
  program.add_option("--ignore", csv.ignore, "Columns to leave out")->default_str("");
  program.add_option("--categorical", csv.categorical, "Columns to read as text")->default_str("");
  program.add_option("--max-categories", csv.max_categories, "The most values of a text column");
  program.add_flag("--case-sensitive", csv.case_sensitive, "Keep 'Red' and 'red' apart");
  program.add_option("--encoding", csv.format.encoding, "The file's, such as windows-1252");
  program.add_option("--delimiter", csv.format.delimiter, "What stands between cells");
  program.add_option("--decimal", csv.format.decimal, "The decimal mark, . or ,");
  program.add_flag(
      "--header,!--no-header", [&](int64_t on) { csv.format.header = on > 0; },
      "Without one, columns are 1, 2, ...");
  program.add_flag_callback(
      "--no-quotes", [&] { csv.format.quote = '\0'; }, "Quotation marks are text");
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  example::Program program("tabular", "Learns to predict one column of a table from the others.");
  add_flags(program, flags);
  return program.run(argc, argv, [&] {
    if (!flags.predict.empty()) return predict(flags);
    if (flags.data.empty() || flags.csv.target.empty()) {
      throw Error("give --data FILE --target COLUMN to train, or --predict FILE");
    }
    if (program.quick) flags.epochs = std::min(flags.epochs, 5);
    train(flags);
  });
}
