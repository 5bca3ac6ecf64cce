// Every function that ops/*.hpp declares must be in the op table and be compared with PyTorch.

#include <set>
#include <sstream>

#include "peer/family.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/op_table.hpp"

using namespace spool;
using namespace spool::test;

namespace {

using Names = std::set<std::string>;

// A declaration at namespace scope starts in the first column, and its name ends at the first "(".
// Operators are other names for ops.
Names functions_in(const std::string& header) {
  Names names;
  std::istringstream lines(header);
  bool in_detail = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.contains("namespace detail")) in_detail = line.ends_with('{');
    const std::size_t end = line.substr(0, line.find("//")).find('(');
    if (in_detail || end == std::string::npos || std::isalpha(line[0]) == 0) continue;
    const std::string head = line.substr(0, end);
    if (head.contains("operator") || head.contains('=')) continue;
    names.insert(head.substr(head.rfind(' ') + 1));
  }
  return names;
}

Names public_ops() {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("../ops"))) {
    if (entry.path().extension() == ".hpp") names.merge(functions_in(read_file(entry.path())));
  }
  return names;
}

OpTable whole_table() {
  OpTable table;
  for (const OpFamily* family : OpFamily::all()) family->add_rows(table);
  return table;
}

// An exemption that is no longer needed fails too, so the lists cannot rot.
void check_covered(const Names& covered, const Names& exempt) {
  const Names ops = public_ops();
  std::string missing;
  std::string needless;
  for (const std::string& op : ops) {
    if (!covered.contains(op) && !exempt.contains(op)) missing += op + ' ';
  }
  for (const std::string& op : exempt) {
    if (covered.contains(op) || !ops.contains(op)) needless += op + ' ';
  }
  CHECK(missing == "");   // NOLINT(readability-container-size-empty): this form prints them.
  CHECK(needless == "");  // NOLINT(readability-container-size-empty)
}

}  // namespace

TEST_CASE("the declarations in a header are found") {
  CHECK((functions_in("/// f(x).\nTensor f(const Tensor& x,\n         int y = g());\n"
                      "struct S {\n  void method();\n};\n"
                      "namespace detail {\nvoid hidden();\n}  // namespace detail\n"
                      "template <class T>\ninline std::pair<T, T> h(T x) {\n  return k(x);\n}\n"
                      "Tensor operator-(const Tensor& x);\n") == Names{"f", "h"}));
  CHECK(public_ops().contains("conv2d"));
}

TEST_CASE("every op has a row of values") {
  Names covered;
  for (const OpCase& row : whole_table().cases) covered.insert(row.op);
  check_covered(covered, {});
}

TEST_CASE("every op that can fail has a row of errors") {
  Names covered;
  for (const ErrorCase& row : whole_table().errors) covered.insert(row.op);
  check_covered(covered, {"clone", "conj", "contiguous", "detach", "real"});
}

TEST_CASE("every op is compared with PyTorch") {
  Names covered;
  for (const auto& family : peer_families()) {
    for (const auto& op : family.second) covered.insert(op.first.substr(0, op.first.find('/')));
  }
  const Names random{"bernoulli",  "dropout", "multinomial", "rand",     "rand_like",
                     "randn_like", "randint", "randn",       "randperm", "truncated_normal"};
  Names exempt{"empty", "empty_like", "from_blob", "tensor"};  // They compute nothing.
  exempt.insert_range(random);
  exempt.insert({"from_pixels", "non_max_suppression"});  // PyTorch has neither.
  exempt.insert(
      {"attention_weights", "gru", "lstm", "rnn_relu", "rnn_tanh"});  // Compared as layers.
  check_covered(covered, exempt);
}
