// The page itself is in internal/report/. It draws everything from the JSON that is made here.

#include <algorithm>
#include <cereal/external/base64.hpp>
#include <nlohmann/json.hpp>
#include <report_page.hpp>
#include <spool/data/image.hpp>
#include <spool/ops/view.hpp>
#include <spool/train/internal/picture.hpp>
#include <spool/train/internal/text_file.hpp>
#include <spool/train/report.hpp>

namespace spool {
namespace {

using nlohmann::json;

constexpr std::size_t kMostCells = 200'000;
constexpr int64_t kMostFeatures = 64;

json classes_of(const ConfusionMatrix& matrix) {
  json classes = json::array();
  for (int64_t c = 0; c < matrix.classes(); ++c) {
    classes.push_back({matrix.support(c), matrix.precision(c), matrix.recall(c), matrix.f1(c)});
  }
  return classes;
}

// The fullest first.
json cells_of(const ConfusionMatrix& matrix) {
  std::vector<ConfusionMatrix::Cell> cells = matrix.cells();
  std::ranges::stable_sort(cells, std::greater(), &ConfusionMatrix::Cell::count);
  cells.resize(std::min(cells.size(), kMostCells));
  json rows = json::array();
  for (const auto& [actual, predicted, count] : cells) rows.push_back({actual, predicted, count});
  return rows;
}

json mistake_of(const Prediction& mistake) {
  json shown = {{"target", mistake.target},
                {"predicted", mistake.predicted},
                {"confidence", mistake.confidence}};
  const Tensor& input = mistake.input;
  if (!input.defined()) return shown;  // Text does not pass between ranks.
  if (const Tensor picture = detail::picture_of(input); picture.defined()) {
    const std::string png = data::encode_png(picture);
    shown["png"] =
        cereal::base64::encode(reinterpret_cast<const unsigned char*>(png.data()), png.size());
  } else if (input.dtype() == DType::String) {
    shown["features"] = slice(reshape(input, {-1}), 0, 0, kMostFeatures).to_vector<std::string>();
  } else if (input.dtype() != DType::Complex64) {
    shown["features"] = slice(reshape(input, {-1}), 0, 0, kMostFeatures).to_vector<double>();
  }
  return shown;
}

json evaluation_of(const Evaluation& evaluation) {
  json shown = {{"scores", evaluation.metrics.scores()},
                {"classes", classes_of(evaluation.metrics.confusion())},
                {"cells", cells_of(evaluation.metrics.confusion())},
                {"mistakes", json::array()},
                {"estimates", json::array()}};
  for (const Prediction& each : evaluation.mistakes) shown["mistakes"].push_back(mistake_of(each));
  for (const Prediction& each : evaluation.estimates) {
    shown["estimates"].push_back({each.target, each.predicted});
  }
  return shown;
}

}  // namespace

void write_report(const Report& report, const std::filesystem::path& path) {
  const json data = {{"title", report.title},
                     {"status", report.status},
                     {"epochs", report.epochs.columns()},
                     {"steps", report.steps.columns()},
                     {"evaluation", report.evaluation ? evaluation_of(*report.evaluation) : json()},
                     {"classNames", report.class_names},
                     {"featureNames", report.feature_names},
                     {"settings", report.settings}};
  constexpr std::string_view kPlace = "\"the data goes here\"";
  const std::size_t place = kReportPage.find(kPlace);
  std::string page(kReportPage.substr(0, place));
  // Without a '<', no name can end the script element that the data stands in.
  for (const char letter : data.dump(-1, ' ', false, json::error_handler_t::replace)) {
    letter == '<' ? page += "\\u003c" : page += letter;
  }
  write_text_file(path, page.append(kReportPage.substr(place + kPlace.size())));
}

}  // namespace spool
