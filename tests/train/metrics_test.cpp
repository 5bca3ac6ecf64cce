#include <cmath>

#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor noise(int64_t count) { return sin(pow(arange(count, DType::Float64), 2)); }

// Class 4 is never predicted, and class 5 does not occur at all.
data::Batch scores_and_labels() {
  const Tensor labels = remainder(remainder(arange(40) * 7, 11), 5);
  const Tensor scores = reshape(noise(240), {40, 6}) - 9 * (arange(6) >= 4);
  return {scores + 0.6 * cast(one_hot(labels, 6), DType::Float64), labels};
}

void check_scores(const Scores& scores, const Scores& expected) {
  CHECK(scores.size() == expected.size());
  for (const auto& [name, value] : expected) {
    CHECK_MESSAGE(std::abs(scores.at(name) - value) < 1e-10, name);
  }
}

nn::Sequential identity() {
  return nn::Sequential([](const Tensor& x) { return x; });
}

}  // namespace

TEST_CASE("class scores are scikit-learn's, however the samples are split and ignored") {
  const auto [scores, labels] = scores_and_labels();
  Metrics first({.top_k = 2});
  first.add(slice(scores, 0, 0, 7), slice(labels, 0, 0, 7));
  first.add(scores, full({40}, -100));
  Metrics second({.top_k = 2});
  // As [N, C, T].
  second.add(transpose(reshape(slice(scores, 0, 7, 40), {3, 11, 6}), 1, 2),
             reshape(slice(labels, 0, 7, 40), {3, 11}));
  Metrics all({.top_k = 2});
  for (const Metrics& part : {first, Metrics(), second}) all.add_sums(part.sums());

  check_scores(all.scores(), {{"accuracy", 0.35},
                              {"top2_accuracy", 0.625},
                              {"precision", 0.2793939393939394},
                              {"recall", 0.35454545454545455},
                              {"f1", 0.31047103051747016}});
  const ConfusionMatrix& matrix = all.confusion();
  check_values(matrix.to_tensor(), {3, 2, 3, 3, 0, 0, 3, 3, 0, 1, 0, 0, 2, 0, 4, 2, 0, 0,
                                    0, 1, 2, 4, 0, 0, 2, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  check_values(tensor({matrix.precision(1), matrix.recall(1), matrix.f1(1)}),
               {1. / 3, 3. / 7, 0.375});
  CHECK(matrix.support(1) == 7);
}

TEST_CASE("regression scores are scikit-learn's") {
  const Tensor targets = arange(40, DType::Float64) / 4 + 100;
  Metrics metrics({.task = Task::Regression});
  metrics.add(reshape(targets + noise(40), {40, 1}), targets);
  // NOLINTBEGIN(modernize-use-std-numbers)
  check_scores(
      metrics.scores(),
      {{"mae", 0.6069333349546291}, {"rmse", 0.693549296804426}, {"r2", 0.9422426263897439}});
  // NOLINTEND(modernize-use-std-numbers)
  Metrics constant({.task = Task::Regression});
  constant.add(zeros({7}), full({7}, 0.1));
  CHECK(!constant.scores().contains("r2"));
}

TEST_CASE("metrics refuse what they cannot score, and count none of it") {
  Metrics metrics;
  check_error([&] { metrics.add(zeros({2, 3}), tensor({0, 3})); }, {"label 3", "[0, 3)"});
  check_error([&] { metrics.add(zeros({2, 3}), zeros({2})); }, {"integer labels", "float32"});
  check_error([&] { metrics.add(zeros({2, 3}), tensor({0})); }, {"[2, 3]", "[1]"});
  CHECK(metrics.scores().empty());
  metrics.add(zeros({1, 100'000}), tensor({99'999}));
  CHECK(metrics.confusion().cells().size() == 1);
  check_error([&] { metrics.add(zeros({1, 3}), tensor({0})); }, {"3 classes now"});
}

TEST_CASE("evaluation weighs batches by their size, and keeps the worst mistakes") {
  const auto [scores, labels] = scores_and_labels();
  data::DataLoader loader(data::TensorDataset(scores, labels), {.batch_size = 7});
  nn::Sequential model = identity();
  const Evaluation result = evaluate(model, loader);
  CHECK(model.is_training());
  check_values(cross_entropy(scores, labels), {result["loss"]}, 1e-12);

  const Tensor losses = cross_entropy(scores, labels, {.reduction = Reduction::None});
  const auto [worst, rows] = topk(losses * (argmax(scores, 1) != labels), 24);
  REQUIRE(result.mistakes.size() == 24);
  for (int64_t i = 0; i < 24; ++i) {
    const Prediction& mistake = result.mistakes[i];
    const auto row = rows.at<int64_t>(i);
    CHECK(identical(mistake.input, scores[row]));
    check_values(worst[i], {mistake.error});
    check_values(labels[row], {mistake.target});
    check_values(argmax(scores[row]), {mistake.predicted});
    check_values(max(softmax(scores[row], 0)), {mistake.confidence});
  }
}

TEST_CASE("early stopping counts the scores since the last real improvement") {
  EarlyStopping stopping(2, {.min_delta = 0.5});
  CHECK(!stopping.step(5));
  CHECK(!stopping.step(4.6));
  CHECK(!stopping.step(4.4));
  CHECK(!stopping.step(NAN));
  EarlyStopping resumed(2, {.min_delta = 0.5});
  resumed.load_state_dict(stopping.state_dict());
  CHECK(resumed.step(4));
  CHECK(resumed.best() == 4.4);
  CHECK(resumed.best_step() == 3);
}

TEST_CASE("a history is a CSV table whose names stay text") {
  History history;
  history.add({{"step", 1234567}, {"epoch", 1}, {"a", 0}});
  history.add({{"step", 2}, {"epoch", 2}, {"=1+1", 0.25}, {"@f(\"x\",y)", -1e-20}});
  const TempFolder folder;
  history.write_csv(folder / "m.csv");
  CHECK(read_file(folder / "m.csv") ==
        "epoch,step,'=1+1,\"'@f(\"\"x\"\",y)\",a\n1,1234567,,,0\n2,2,0.25,-1e-20,\n");
}
