#include "support/op_table.hpp"

namespace spool::test {
namespace {

Ref product(Ref a, Ref b) {
  const bool a_is_vector = a.shape.size() == 1;
  const bool b_is_vector = b.shape.size() == 1;
  if (a_is_vector) a.shape = a.shape.inserted(0, 1);
  if (b_is_vector) b.shape.push_back(1);
  const auto batch_of = [](const Ref& x) { return Ref(x.shape.slice(0, x.shape.size() - 2)); };
  const Shape batch = elementwise({batch_of(a), batch_of(b)}, [](const auto&) { return 0; }).shape;
  const int64_t row = batch.size();
  const int64_t cols = b.shape.back();
  Ref c = generate(batch.joined({a.shape[a.shape.size() - 2], cols}), [&](const Index& i) {
    const int64_t left = a.offset(i.replaced(row + 1, 0));
    const int64_t right = b.offset(i.replaced(row, 0));
    double sum = 0;
    for (int64_t k = 0; k < a.shape.back(); ++k)
      sum += a.values[left + k] * b.values[right + k * cols];
    return sum;
  });
  if (b_is_vector) c.shape = c.shape.erased(row + 1);
  if (a_is_vector) c.shape = c.shape.erased(row);
  return c;
}

void add_linear(OpTable& table, const Shape& x, int64_t outputs, Activation activation) {
  table.add({"linear",
             to_string(x),
             {x, {outputs, x.back()}, {outputs}},
             [activation](const Inputs& in) { return linear(in[0], in[1], in[2], activation); },
             [activation](const Refs& in) {
               const Ref weight = generate({in[1].shape[1], in[1].shape[0]},
                                           [&](const Index& i) { return in[1][{i[1], i[0]}]; });
               return elementwise({product(in[0], weight), in[2]}, [&](const auto& v) {
                 return activation == Activation::ReLU ? std::max(v[0] + v[1], 0.0) : v[0] + v[1];
               });
             }});
}

// Sums over every value of every letter. `labels` has the operands' letters, then the output's.
Ref sum_of_products(const Refs& in, const std::vector<std::string>& labels) {
  std::string letters;
  Shape sizes;
  for (std::size_t i = 0; i < in.size(); ++i) {
    for (int64_t axis = 0; axis < in[i].shape.size(); ++axis) {
      if (!letters.contains(labels[i][axis])) {
        letters += labels[i][axis];
        sizes.push_back(1);
      }
      if (in[i].shape[axis] != 1) sizes[letters.find(labels[i][axis])] = in[i].shape[axis];
    }
  }
  const auto pick = [&](const Index& all, const std::string& some) {
    Index picked;
    for (const char letter : some) picked.push_back(all[letters.find(letter)]);
    return picked;
  };
  Ref result(pick(sizes, labels.back()));
  for_each_index(sizes, [&](const Index& all) {
    double term = 1;
    for (std::size_t i = 0; i < in.size(); ++i) term *= in[i][pick(all, labels[i])];
    result[pick(all, labels.back())] += term;
  });
  return result;
}

void add_einsum(OpTable& table, const std::string& equation, const std::vector<Input>& inputs,
                const std::vector<std::string>& labels) {
  table.add({"einsum", equation, inputs, [=](const Inputs& in) { return einsum(equation, in); },
             [=](const Refs& in) { return sum_of_products(in, labels); }});
}

void add_einsum_rows(OpTable& table) {
  add_einsum(table, "ij,jk", {{3, 4}, {4, 5}}, {"ij", "jk", "ik"});
  add_einsum(table, "ba", {{3, 4}}, {"ba", "ab"});
  add_einsum(table, "ii", {{4, 4}}, {"ii", ""});
  add_einsum(table, "ijii->ji", {{3, 2, 3, 3}}, {"ijii", "ji"});
  add_einsum(table, "bi,bi->b", {{3, 5}, {3, 5}}, {"bi", "bi", "b"});
  add_einsum(table, "bqhd, bkhd -> bhqk", {{2, 3, 2, 4}, {2, 5, 2, 4}}, {"bqhd", "bkhd", "bhqk"});
  add_einsum(table, "...ij,...jk", {{2, 1, 3, 4}, {5, 4, 2}}, {"abij", "bjk", "abik"});
  add_einsum(table, "i...j,j->i", {{2, 3, 2, 4}, {1}}, {"iabj", "j", "i"});
  add_einsum(table, "bn,anm,bm->ba", {{2, 5}, {3, 5, 4}, {2, 4}}, {"bn", "anm", "bm", "ba"});
  add_einsum(table, "ab,cd,bc,,da", {{2, 3}, {4, 2}, {3, 4}, kScalar, {2, 2}},
             {"ab", "cd", "bc", "", "da", ""});
  add_einsum(table, "ij,jk->ki", {{2, 0}, {0, 3}}, {"ij", "jk", "ki"});
  add_einsum(table, "ijk,kj->i", {integers(-9, 9, {2, 3, 4}), integers(-9, 9, {4, 3})},
             {"ijk", "kj", "i"});

  const auto refuse = [&](const char* equation, std::string_view cause) {
    table.add_error("einsum", [=] { einsum(equation, {ones({2, 3}), ones({3, 4})}); },
                    {equation, cause});
  };
  refuse("ij", "got 2");
  refuse("ijk,kl", "[2, 3]");
  refuse("ij,ik", "needs size 2");
  refuse("ii,jk", "needs size 2");
  refuse("i1,jk", "letters");
  refuse("......,jk", "one ellipsis");
  refuse("ij,jk->z", "'z'");
  refuse("ij,jk->ii", "repeats 'i'");
}

void add_rows(OpTable& table) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{5, 7}, {7, 3}},      {{13, 9}, {9, 131}},    {{400, 5}, {5, 48}},
      {{9, 600}, {600, 32}}, {{3, 2100}, {2100, 7}}, {{2, 1, 4, 5}, {3, 5, 2}},
      {{2, 3, 5}, {5, 4}},   {{4, 5}, {2, 5, 3}},    {{6}, {6}},
      {{4, 6}, {6}},         {{6}, {2, 6, 3}},       {{0, 3}, {3, 2}},
      {{2, 0}, {0, 3}},      {{21, 70}, {70}},       {{9, 5000}, {5000, 2}}};
  for (const auto& [a, b] : shapes) {
    table.add({"matmul",
               to_string(a) + " by " + to_string(b),
               {a, b},
               [](const Inputs& in) { return matmul(in[0], in[1]); },
               [](const Refs& in) { return product(in[0], in[1]); }});
  }
  table.add({"matmul",
             "integers",
             {integers(-99, 99, {2, 1, 70, 9}), integers(-99, 99, {3, 9, 11})},
             [](const Inputs& in) { return matmul(in[0], in[1]); },
             [](const Refs& in) { return product(in[0], in[1]); }});
  table.add({"dot",
             "",
             {{7}, {7}},
             [](const Inputs& in) { return dot(in[0], in[1]); },
             [](const Refs& in) { return sum_of_products(in, {"i", "i", ""}); }});
  table.add({"outer",
             "",
             {{3}, {5}},
             [](const Inputs& in) { return outer(in[0], in[1]); },
             [](const Refs& in) { return sum_of_products(in, {"i", "j", "ij"}); }});
  add_einsum_rows(table);
  add_linear(table, {5, 7}, 3, Activation::None);
  add_linear(table, {2, 3, 20}, 70, Activation::ReLU);
  add_linear(table, {4, 2200}, 9, Activation::ReLU);
  add_linear(table, {6, 2200}, 9, Activation::ReLU);
  add_linear(table, {531, 14}, 27, Activation::None);  // Narrow, with the batch as a split depth.
  add_linear(table, {13, 18}, 11, Activation::ReLU);
  add_linear(table, {7}, 2, Activation::None);
  add_linear(table, {0, 4}, 2, Activation::None);

  table.add_error("matmul", [] { matmul(ones({2, 2}), ones({3, 5})); }, {"[2, 2]", "[3, 5]"});
  table.add_error("matmul", [] { matmul(ones({2}), ones({2}, DType::Float64)); },
                  {"float32", "float64"});
  table.add_error("matmul", [] { matmul(ones({2}, DType::Bool), ones({2}, DType::Bool)); },
                  {"bool"});
  table.add_error("dot", [] { dot(ones({2, 2}), ones({2, 2})); }, {"vectors", "[2, 2]"});
  table.add_error("dot", [] { dot(ones({2}), arange(2)); }, {"float32", "int64"});
  table.add_error("outer", [] { outer(ones({2, 2}), ones({3})); }, {"[2, 2]"});
  table.add_error("linear", [] { linear(ones({2, 3}), ones({4, 5})); }, {"[2, 3]", "[4, 5]"});
}

const OpFamily family("product", add_rows);

}  // namespace
}  // namespace spool::test
