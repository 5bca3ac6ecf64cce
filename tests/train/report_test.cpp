#include <cereal/external/base64.hpp>
#include <nlohmann/json.hpp>

#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;
using nlohmann::json;

namespace {

// The data that a page draws itself from. As in a browser, it ends at the first closing tag.
json data_of(const std::string& page) {
  const std::size_t start = page.find('>', page.find("<script id=\"data\"")) + 1;
  return json::parse(page.substr(start, page.find("</", start) - start));
}

// The data of a report on a model that takes all `inputs` for class 1, though they are of class 0.
json report_on(const Tensor& inputs, Report report = {}) {
  data::DataLoader loader(data::TensorDataset(inputs, zeros({inputs.size(0)}, DType::Int64)));
  nn::Sequential model([](const Tensor&) { return tensor<float>({0, 1}, {1, 2}); });
  report.evaluation = evaluate(model, loader);
  const TempFolder folder;
  write_report(report, folder / "report.html");
  return data_of(read_file(folder / "report.html"));
}

Tensor first_picture(const json& report) {
  return data::decode_image(cereal::base64::decode(report["evaluation"]["mistakes"][0]["png"]));
}

}  // namespace

TEST_CASE("a run's report has its curves, and describes the model that was kept") {
  const TempFolder folder;
  Toy toy;
  toy.training = data::DataLoader(
      data::TensorDataset(randn({32, 2}), randint(0, 4, {32}), {"a", "b", "c", "d"}),
      {.batch_size = 8});
  const History history = toy.fit(
      {.epochs = 3, .monitor = "step", .keep_best = true, .folder = folder.path(), .log_steps = 5});
  const std::string page = read_file(folder / "report.html");
  const json report = data_of(page);
  CHECK(report["status"].get<std::string>() == "Finished, keeping the model of epoch 1");
  CHECK((report["epochs"]["val_loss"] == history["val_loss"]));
  CHECK((report["steps"]["step"] == json{5, 10}));
  CHECK((report["classNames"] == json{"a", "b", "c", "d"}));
  CHECK(report["evaluation"]["scores"]["loss"].get<double>() == history["val_loss"][0]);

  const Tensor matrix = zeros({4, 4});
  for (const auto& [actual, predicted, count] :
       report["evaluation"]["cells"].get<std::vector<std::array<int, 3>>>()) {
    matrix[actual][predicted] = count;
  }
  check_close(matrix, evaluate(toy.model, toy.validation).metrics.confusion().to_tensor());
  CHECK(page.contains("default-src 'none'"));
}

TEST_CASE("mistakes are shown as pictures if they are any, and else as numbers") {
  const Tensor bytes = cast(randint(10, 200, {1, 3, 5, 4}), DType::UInt8);
  CHECK(identical(first_picture(report_on(bytes)), bytes[0]));
  check_values(first_picture(report_on(tensor<float>({-2, -1, 0, 3}, {1, 1, 2, 2}))),
               {0, 51, 102, 255});
  CHECK(first_picture(report_on(ones({1, 1, 512, 2}))).shape() == Shape{1, 128, 1});
  CHECK((report_on(tensor<float>({1.5, -2}, {1, 2}))["evaluation"]["mistakes"][0]["features"] ==
         json{1.5, -2}));
}

TEST_CASE("a mistake whose input stayed on another rank is shown without it") {
  const TempFolder folder;
  write_report({.evaluation = Evaluation{Metrics(), {{.input = {}, .target = 2}}}},
               folder / "report.html");
  const json report = data_of(read_file(folder / "report.html"));
  CHECK(report["evaluation"]["mistakes"][0]["target"].get<double>() == 2);
}

TEST_CASE("names with markup in them stay text") {
  const std::string markup = "</script><!--<b>\"&amp;\\";
  const json report = report_on(
      ones({1, 2}),
      {.title = markup, .class_names = {markup, "caf\xe9"}, .settings = {{markup, markup}}});
  CHECK(report["title"].get<std::string>() == markup);
  CHECK((report["classNames"] == json::array({markup, "caf\uFFFD"})));
  CHECK(report["settings"][markup].get<std::string>() == markup);
}
