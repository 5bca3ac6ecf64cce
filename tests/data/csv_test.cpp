#include <cmath>
#include <spool/data/data.hpp>
#include <spool/io/save.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using data::CsvOptions;
using data::Table;

namespace {

using Names = std::vector<std::string>;

const std::string kClean = "size,city,label\n1.5,Köln,yes\n1000.5,New York,no\n-3,Köln,no\n";

Table table_of(const std::string& text, const CsvOptions& options = {.target = "label"}) {
  const TempFolder folder;
  write_file(folder / "table.csv", text);
  return data::read_csv(folder / "table.csv", options);
}

data::Batch all_of(const Table& table) {
  return table.get_batch(arange(table.size()).to_vector<int64_t>());
}

void check_same(const Table& a, const Table& b) {
  CHECK(identical(all_of(a).input, all_of(b).input));
  CHECK(identical(all_of(a).target, all_of(b).target));
}

void check_refused(const std::string& text, const std::vector<std::string_view>& causes) {
  check_error([&] { table_of(text); }, causes);
}

// What a regression target is made of `cell`.
double number_in(const std::string& cell, char decimal = '.') {
  const CsvOptions options{.target = "y", .classify = false, .format = {.decimal = decimal}};
  return table_of("x\ty\n1\t" + cell, options).encoding().target->mean;
}

}  // namespace

TEST_CASE("numbers are standardised, text is one-hot, and what is missing is marked") {
  const Table table =
      table_of("a,b,c,label\n1,x,5,cat\n3,,NA,dog\n\n5,\"y,\n\"\"z\",7,cat\n9,x,9,\n");
  const double step = 2 / std::sqrt(8.0 / 3);
  check_values(all_of(table).input, {-step, 0, 1, 0, -1, 0, 0, 1, 0, 0, 0, 1, step, 0, 0, 1, 1, 0});
  check_values(all_of(table).target, {0, 1, 0});
  CHECK(table.class_names() == Names{"cat", "dog"});
  CHECK(table.encoding().feature_names() ==
        Names{"a", "b is missing", "b is x", "b is y, \"z", "c", "c is missing"});
  CHECK(table.line(2) == 5);
  CHECK(identical(table.get(1).input, all_of(table).input[1]));
}

TEST_CASE("a table reads the same however it was saved") {
  const Table clean = table_of(kClean);
  for (const char* text : {
           "\xEF\xBB\xBFsize,city,label\r\n1.5,Köln,yes\r\n1000.5,New York,no\r\n-3,Köln,no",
           "size\tcity\tlabel\r1.5\tKöln\tyes\r1,000.5\tNew York\tno\r−3\tKöln\tno\r",
           "sep=;\nsize;city;label\n1,5;Köln;yes\n1.000,5;New York;no\n-3;Köln;no\n;;\n",
           "size|city|label\n1,5|Köln|yes\n1 000,5|New  York|no\n(3)|Köln|no\n",
           "Sales,,\n\n Size , CITY , Label ,\n15e-1, KÖLN ,Yes.,\n \n1000.5,New "
           "York,No,\n-3,Ko\xCC\x88ln,no,\n",
           "Made,today\nsize,city,label\n\"1.5\",\"Köln\",\"yes\"\nsize,city,label\n1000.5,New "
           "York,no\n-3,Köln,no\n",
           ",id,size,city,label\n0,4,1.5,Köln,yes\n1,5,1000.5,New "
           "York,no\n2,9,-3,Köln,no\nTotal,,999,,\n",
           "Label,,\nsize,city,label\n1.5,Köln,yes\n1000.5,New York,no\n-3,Köln,no\n",
       }) {
    CAPTURE(text);
    check_same(table_of(text), clean);
    check_same(table_of(text, {.target = "label", .format = {.max_cached_bytes = 0}}), clean);
  }
  std::string latin = kClean;
  while (latin.contains("ö")) latin.replace(latin.find("ö"), 2, 1, '\xF6');
  check_same(table_of(latin, {.target = "label", .format = {.encoding = "windows-1252"}}), clean);
  check_refused(latin, {"line 2", "UTF-8", "windows-1252"});
  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  check_same(table_of(wide), clean);
  check_same(table_of(kClean.substr(16), {.target = "3", .format = {.header = false}}), clean);
}

TEST_CASE("units, summaries and notes around the rows leave no trace") {
  const std::string header = "town,size,label\n";
  const std::string rows = "Oslo,1,2.5\nRome,3,4.5\n";
  const Table clean = table_of(header + rows);
  check_same(table_of(header + "name,km,-\n" + rows), clean);
  check_same(table_of(header + rows + "Total,4,7\nSource: a survey,,\n"), clean);
  check_same(table_of(header + rows + "Total,4,7\nAverage,2,3.5\n"), clean);
  CHECK(table_of(header + rows + "average,4,7\n").size() == 3);
  CHECK(table_of(header + "total,4,7\n" + rows).size() == 3);
  CHECK(table_of(header + rows + "total,4,7\ntotal,5,8\n").size() == 4);
}

TEST_CASE("an IP address does not make a decimal point a mark between thousands") {
  const auto mean_in = [](const std::string& text) {
    return table_of(text).encoding().target->mean;
  };
  CHECK(mean_in("host,label\n192.168.100.200,1.250\n") == 1.25);
  CHECK(mean_in("from;to;label\n192.168.100.200;192.168.100.201;0.5\n") == 0.5);
  CHECK(mean_in("people;label\n1.234.567;1.250\n2;1.251\n3;1.252\n") == 1251);
}

TEST_CASE("numbers are read as people write them") {
  CHECK(number_in("+1,234,567.5") == 1234567.5);
  CHECK(number_in("1'234.5") == 1234.5);
  CHECK(number_in("-1.234,5 €", ',') == -1234.5);
  CHECK(number_in("($12)") == -12);
  CHECK(number_in("12.5%") == 0.125);
  CHECK(number_in("１２") == 12);
  CHECK(number_in("2024-02-29") == 19782);
  CHECK(number_in("1970/01/02 18:00:00+06:00") == 1.5);
  for (const char* cell :
       {"1,23", "12,3456", "1.2.3", "10²", "inf", "0x10", "2023-02-29", "5-", "--5"}) {
    check_error([&] { number_in(cell); }, {cell, "line 2"});
  }
}

TEST_CASE("a target is classes or numbers, as its values or the caller say") {
  std::string text = "x,label\n";
  for (int i = 0; i < 33; ++i) text += "1," + std::to_string(i % 11) + (i < 11 ? "\n" : ".0\n");
  CHECK(identical(all_of(table_of(text)).target, arange(33) % 11));
  const Table numbers = table_of(text, {.target = "label", .classify = false});
  CHECK(identical(all_of(numbers).target, cast(unsqueeze(arange(33) % 11, 1), DType::Float32)));
  CHECK(table_of("x,label\n1,0.5\n2,1.5\n3,-\n").class_names().empty());
  CHECK(table_of("x,label\n-,-\n1,0\n2,1\n").class_names() == Names{"0", "1"});
  CHECK(table_of("x,label\n1,+\n2,-\n").size() == 2);
  CHECK(table_of("x,label\n1,A\n2,a\n3,None\n4,NA\n").class_names() == Names{"A", "a", "None"});
  CHECK(table_of("x,label\n1,Cat\n2,cat\n", {.target = "label", .case_sensitive = true})
            .class_names()
            .size() == 2);
}

TEST_CASE("columns are chosen by name, and those of no use are left out") {
  std::string text = "name,zip,doors,day,blank,label\n";
  for (int i = 0; i < 30; ++i) {
    text += "n" + std::to_string(i) + (i % 3 == 0 ? ",7,5+" : ",8,4") + ",01/02/2024,,a\n";
  }
  CHECK(table_of(text).encoding().feature_names() == Names{"zip", "doors is 4", "doors is 5+"});
  CHECK(table_of(text, {.ignore = {"Doors", "label"}, .categorical = {"zip"}})
            .encoding()
            .feature_names() == Names{"zip is 7", "zip is 8"});
  check_error([&] { table_of(text, {.target = "name"}); }, {"too many different values"});
  CHECK(table_of(text, {.features = {"name"}}).encoding().width() == 30);
  check_error([&] { table_of(text, {.features = {"name"}, .max_categories = 9}); },
              {"max_categories"});
  CHECK(table_of("size,label\n5\" disk,a\n").encoding().feature_names() ==
        Names{"size is 5\" disk"});
}

TEST_CASE("measurements are categories only on request") {
  std::string text = "x,label\n";
  for (int i = 0; i < 90; ++i) text += std::to_string(i % 30) + ".5,a\n";
  CHECK(table_of(text).encoding().columns[0].mean == doctest::Approx(15));
  CHECK(table_of(text, {.target = "label", .categorical = {"x"}}).encoding().width() == 30);
}

TEST_CASE("a saved encoding reads a second file as it did the first") {
  const TempFolder folder;
  const Table first = table_of(kClean);
  io::save(StateDict{{"encoding", first.encoding().to_tensor()}}, folder / "model.safetensors");
  const auto encoding =
      data::TableEncoding::from_tensor(io::load(folder / "model.safetensors").at("encoding"));
  const auto second = [&](const std::string& text) {
    write_file(folder / "new.csv", text);
    return all_of(data::read_csv_like(encoding, folder / "new.csv"));
  };
  const data::Batch same = second("Label;note;City;size\nno;x;new york;1000,5\n");
  CHECK(identical(same.input[0], first.get(1).input));
  check_values(same.target, {0});
  const data::Batch unknown = second("size,city\n,Oslo\n");
  check_values(unknown.input, {0, 0, 0});
  CHECK_FALSE(unknown.target.defined());
  check_error([&] { second("size,town\n1,Oslo\n"); }, {"new.csv", "no column 'city'"});
  check_error([&] { second("size,city\nbig,Oslo\n"); }, {"'big' on line 2", "'size'"});
  check_error([&] { second("size,city,label\n1,Oslo,maybe\n"); }, {"'maybe'", "classes"});
  check_error([] { data::TableEncoding::from_tensor(data::pack_strings({"x"})); }, {"no saved"});
}

TEST_CASE("after a file with decimal commas, a lone point is not guessed at") {
  const auto encoding =
      data::TableEncoding::from_tensor(table_of("x\tlabel\n1\t1.234,5\n").encoding().to_tensor());
  const TempFolder folder;
  write_file(folder / "new.tsv", "x\tlabel\n1\t1.250\n");
  check_error([&] { data::read_csv_like(encoding, folder / "new.tsv"); }, {"decimal mark"});
  check_values(all_of(data::read_csv_like(encoding, folder / "new.tsv", {.decimal = ','})).target,
               {1250});
}

TEST_CASE("a table that is not kept in memory serves shuffled rows from its file") {
  std::string text = "x,note,label\r\n";
  for (int i = 0; i < 9000; ++i)
    text += std::to_string(i) + ",\"a\r\nb\"," + std::to_string(i) + "\r\n";
  const Table table = table_of(text, {.target = "label", .format = {.max_cached_bytes = 0}});
  CHECK(table.line(8999) == 18000);
  data::DataLoader loader(table, {.batch_size = 500, .shuffle = true, .num_workers = 2});
  const data::ColumnEncoding& x = table.encoding().columns[0];
  double total = 0;
  for (const auto& [input, target] : loader) {
    check_close(slice(input, 1, 0, 1) * x.std + x.mean, target);
    total += sum(target).item<double>();
  }
  CHECK(total == 8999 * 4500);
}

TEST_CASE("a table that could be misread is refused, with the cause") {
  check_refused("", {"table.csv", "empty"});
  check_refused("x,label\n", {"no rows"});
  check_refused("PK\3\4...", {"save the sheet as CSV"});
  check_refused("x,y\n1,2\n", {"no column 'label'", "'x', 'y'"});
  check_refused("5.1,3.5,a\n4.9,3,b\n", {"line 1", "header"});
  check_refused("x,x,label\n1,2,a\n", {"columns 1 and 2"});
  check_refused("x,y,label\n1,2,a\n1,2,a\n1,a\n", {"line 4 has 2 cells", "3 columns"});
  check_refused("x,label\n1,a\n1,a\n1,5,a\n", {"line 4 has 3 cells"});
  check_refused("x,label\ncm,kind\n1,a\n2,b\n", {"'x'", "'cm' on line 2"});
  check_refused("x,label\n5%,a\n7,b\n", {"mixes units", "line 3"});
  check_refused("x;label\n1.234;a\n", {"'1.234' on line 2", "decimal mark"});
  check_refused("x,label\n1,a\n2,\"b\n3,c\n", {"quotation marks", "line 3"});
  check_refused("x\tlabel\nok\ta\n\"A\" b\ta\nc \"D\"\tb\n", {"quotation marks", "line 3"});
  CHECK(table_of("x\tlabel\n\"A\ta\nD\"\tb\n", {.target = "label", .format = {.quote = '\0'}})
            .size() == 2);
}
