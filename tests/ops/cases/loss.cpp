#include <cmath>
#include <numeric>
#include <span>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Values = std::vector<double>;

Ref reduced(const Ref& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  const int64_t divisor = reduction == Reduction::Mean  ? losses.shape.product()
                          : reduction == Reduction::Sum ? 1
                                                        : losses.shape[0];
  return reduce_over(losses, Dims::iota(losses.shape.size()), false, [&](const Values& all) {
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(divisor);
  });
}

// A row for each reduction.
void add_elementwise(OpTable& table, const std::string& op, const std::vector<Input>& inputs,
                     const std::function<Tensor(const Inputs&, Reduction)>& run,
                     const std::function<double(const Values&)>& formula) {
  for (const Reduction reduction :
       {Reduction::None, Reduction::Mean, Reduction::Sum, Reduction::BatchMean}) {
    table.add({op, "reduction " + std::to_string(static_cast<int>(reduction)), inputs,
               [=](const Inputs& in) { return run(in, reduction); },
               [=](const Refs& in) { return reduced(elementwise(in, formula), reduction); }});
  }
  table.add_error(op, [=] { run({ones({4, 1}), ones({4}), {}, {}}, Reduction::Mean); },
                  {"[4, 1]", "[4]", "do not broadcast"});
  table.add_error(op, [=] { run({arange(2), ones({2}), {}, {}}, Reduction::Mean); }, {"int64"});
}

double bernoulli_loss(double p, double target, double pos_weight = 1) {
  return -pos_weight * target * std::log(p) - (1 - target) * std::log(1 - p);
}

Tensor signs(const Tensor& flags) { return 2 * flags - 1; }

void add_elementwise_rows(OpTable& table) {
  const Shape shape{3, 19};
  add_elementwise(
      table, "mse_loss", {shape, shape},
      [](const Inputs& in, Reduction r) { return mse_loss(in[0], in[1], {r}); },
      [](const Values& v) { return std::pow(v[0] - v[1], 2); });
  add_elementwise(
      table, "l1_loss", {shape, shape},
      [](const Inputs& in, Reduction r) { return l1_loss(in[0], in[1], {r}); },
      [](const Values& v) { return std::abs(v[0] - v[1]); });
  add_elementwise(
      table, "huber_loss", {shape, shape},
      [](const Inputs& in, Reduction r) { return huber_loss(in[0], in[1], {r, 1.5}); },
      [](const Values& v) {
        const double d = std::abs(v[0] - v[1]);
        return d < 1.5 ? d * d / 2 : 1.5 * (d - 0.75);
      });
  for (const double beta : {0.0, 1.5}) {
    add_elementwise(
        table, "smooth_l1_loss", {shape, shape},
        [=](const Inputs& in, Reduction r) { return smooth_l1_loss(in[0], in[1], {r, beta}); },
        [=](const Values& v) {
          const double d = std::abs(v[0] - v[1]);
          return d < beta ? d * d / (2 * beta) : d - beta / 2;
        });
  }
  table.add_error("binary_cross_entropy", [] { binary_cross_entropy(full({1}, 3.0), ones({1})); },
                  {"holds 3", "binary_cross_entropy_with_logits"});
  table.add_error("cross_entropy",
                  [] { cross_entropy(ones({2, 3, 4}), ones({2, 1, 4}, DType::Int64)); },
                  {"must be [2, 4]"});
  add_elementwise(
      table, "binary_cross_entropy",
      {between(0.1, 0.9, shape), between(0.1, 0.9, shape), between(0, 2, {19})},
      [](const Inputs& in, Reduction r) { return binary_cross_entropy(in[0], in[1], {in[2], r}); },
      [](const Values& v) { return v[2] * bernoulli_loss(v[0], v[1]); });
  add_elementwise(
      table, "binary_cross_entropy_with_logits",
      {shape, between(0, 1, shape), between(0, 2, {3, 1}), constant(0, 3, {19})},
      [](const Inputs& in, Reduction r) {
        return binary_cross_entropy_with_logits(in[0], in[1], {in[2], r, in[3]});
      },
      [](const Values& v) { return v[2] * bernoulli_loss(1 / (1 + std::exp(-v[0])), v[1], v[3]); });
  add_elementwise(
      table, "kl_div", {shape, between(0.1, 1, shape)},
      [](const Inputs& in, Reduction r) { return kl_div(in[0], in[1], {r}); },
      [](const Values& v) { return v[1] * (std::log(v[1]) - v[0]); });
  add_elementwise(
      table, "hinge_loss", {shape, flags(shape)},
      [](const Inputs& in, Reduction r) { return hinge_loss(in[0], signs(in[1]), {0.7, r}); },
      [](const Values& v) { return std::max(0.0, 0.7 - (2 * v[1] - 1) * v[0]); });
  add_elementwise(
      table, "hinge_embedding_loss", {shape, flags(shape)},
      [](const Inputs& in, Reduction r) {
        return hinge_embedding_loss(in[0], signs(in[1]), {0.7, r});
      },
      [](const Values& v) { return v[1] == 1 ? v[0] : std::max(0.0, 0.7 - v[0]); });
}

// The sum of `term` over the columns of `x`, for each row.
Ref per_row(const Ref& x, const std::function<double(const Index&)>& term) {
  return reduce_over(generate(x.shape, term), {1}, false, [](const Values& row) {
    return std::accumulate(row.begin(), row.end(), 0.0);
  });
}

Ref log_probabilities(const Ref& x) {
  const Ref totals = per_row(x, [&](const Index& i) { return std::exp(x[i]); });
  return generate(x.shape, [&](const Index& i) { return x[i] - std::log(totals[{i[0]}]); });
}

void add_class_rows(OpTable& table) {
  const std::vector<Input> labelled{{7, 19}, integers(0, 4, {7}), constant(0.5, 2, {19})};
  const auto class_losses = [](const Ref& log_probs, const Refs& in, double smoothing) {
    return per_row(log_probs, [&](const Index& i) {
      const auto target = static_cast<int64_t>(in[1][{i[0]}]);
      const double share = smoothing / 19 + (target == i[1] ? 1 - smoothing : 0);
      return target == 2 ? 0 : -in[2][{i[1]}] * share * log_probs[i];
    });
  };
  table.add({"cross_entropy", "weights and smoothing", labelled,
             [](const Inputs& in) {
               return cross_entropy(in[0], in[1], {in[2], 2, Reduction::None, 0.25});
             },
             [=](const Refs& in) { return class_losses(log_probabilities(in[0]), in, 0.25); }});
  table.add(
      {"nll_loss", "weights", labelled,
       [](const Inputs& in) { return nll_loss(in[0], in[1], {in[2], 2, Reduction::BatchMean}); },
       [=](const Refs& in) { return reduced(class_losses(in[0], in, 0), Reduction::BatchMean); }});
  table.add({"cross_entropy",
             "soft targets",
             {{4, 5}, between(0, 1, {4, 5})},
             [](const Inputs& in) { return cross_entropy(in[0], in[1]); },
             [](const Refs& in) {
               const Ref log_probs = log_probabilities(in[0]);
               const auto term = [&](const Index& i) { return -in[1][i] * log_probs[i]; };
               return reduced(per_row(log_probs, term), Reduction::Mean);
             }});
}

void add_embedding_rows(OpTable& table) {
  const auto dot = [](const Ref& a, const Ref& b) {
    return per_row(a, [&](const Index& i) { return a[i] * b[i]; });
  };
  table.add({"cosine_embedding_loss",
             "",
             {{9, 5}, {9, 5}, flags({9})},
             [](const Inputs& in) {
               return cosine_embedding_loss(in[0], in[1], signs(in[2]), {-0.2, Reduction::None});
             },
             [=](const Refs& in) {
               return elementwise({dot(in[0], in[1]), dot(in[0], in[0]), dot(in[1], in[1]), in[2]},
                                  [](const Values& v) {
                                    const double cosine = v[0] / std::sqrt(v[1] * v[2]);
                                    return v[3] == 1 ? 1 - cosine : std::max(0.0, cosine + 0.2);
                                  });
             }});
  table.add(
      {"triplet_margin_loss",
       "",
       {{9, 5}, {9, 5}, {9, 5}},
       [](const Inputs& in) {
         return triplet_margin_loss(in[0], in[1], in[2], {.eps = 0, .swap = true});
       },
       [](const Refs& in) {
         const auto gap = [&](int a, int b) {
           return per_row(in[a], [&](const Index& i) { return std::pow(in[a][i] - in[b][i], 2); });
         };
         const auto loss = [](const Values& v) {
           return std::max(0.0, 1 + std::sqrt(v[0]) - std::sqrt(std::min(v[1], v[2])));
         };
         return reduced(elementwise({gap(0, 1), gap(0, 2), gap(1, 2)}, loss), Reduction::Mean);
       }});
}

// The probability, over every choice of a class for each frame from `t` on, of spelling `rest`.
double spelling(const Ref& log_probs, int64_t sample, int64_t t, int64_t frames, int64_t previous,
                std::span<const int64_t> rest) {
  if (t == frames) return rest.empty() ? 1 : 0;
  double total = 0;
  for (int64_t c = 0; c < log_probs.shape[2]; ++c) {
    const bool is_new = c != 0 && c != previous;
    if (is_new && (rest.empty() || rest[0] != c)) continue;
    total += std::exp(log_probs[{t, sample, c}]) *
             spelling(log_probs, sample, t + 1, frames, c, rest.subspan(is_new ? 1 : 0));
  }
  return total;
}

void add_ctc_rows(OpTable& table) {
  const std::vector<int64_t> labels{1, 1, 2, 3, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0};
  const std::vector<int64_t> frames{9, 3, 5};
  const std::vector<int64_t> lengths{5, 2, 0};
  table.add({"ctc_loss",
             "repeats, a tight fit and an empty target",
             {between(-3, 0, {9, 3, 4})},
             [=](const Inputs& in) {
               return ctc_loss(in[0], tensor(labels, {3, 5}), tensor(frames), tensor(lengths),
                               {.reduction = Reduction::None});
             },
             [=](const Refs& in) {
               return generate({3}, [&](const Index& i) {
                 const auto target = std::span(labels).subspan(5 * i[0], lengths[i[0]]);
                 return -std::log(spelling(in[0], i[0], 0, frames[i[0]], 0, target));
               });
             },
             1e-5,
             false});

  const auto refuse = [&](const Tensor& targets, int frames, int length, std::string_view cause) {
    table.add_error(
        "ctc_loss",
        [=] { ctc_loss(zeros({4, 1, 3}), targets, tensor({frames}), tensor({length})); }, {cause});
  };
  refuse(tensor({1, 3}), 4, 2, "class 3 is out of range [0, 3)");
  refuse(tensor({1, 0}), 4, 2, "blank");
  refuse(tensor({1, 2}), 5, 2, "input_lengths holds 5");
  refuse(tensor({1, 2}), 4, -1, "target_lengths holds -1");
  refuse(tensor({1, 2}), 4, 1, "add up to 1");
  refuse(tensor({1, 2}, {2, 1}), 4, 1, "[2, 1]");
  refuse(ones({2}), 4, 2, "float32");
}

void add_errors(OpTable& table) {
  const Tensor x = zeros({2, 3});
  const Tensor classes = tensor({0, 1});
  table.add_error("nll_loss", [=] { nll_loss(x, tensor({0, -1})); }, {"class -1", "[0, 3)"});
  table.add_error("nll_loss", [=] { nll_loss(x, classes, {.weight = ones({2})}); }, {"3 classes"});
  table.add_error("nll_loss", [=] { nll_loss(x, classes, {ones({3}).set_requires_grad()}); },
                  {"detach"});
  table.add_error("cross_entropy", [=] { cross_entropy(x, ones({2})); },
                  {"probabilities", "int64"});
  table.add_error("cross_entropy", [=] { cross_entropy(x, x, {.ignore_index = 1}); },
                  {"ignore_index"});
  table.add_error("binary_cross_entropy", [=] { binary_cross_entropy(x - 0.5, x); },
                  {"the input holds -0.5"});
  table.add_error("binary_cross_entropy", [=] { binary_cross_entropy(x, x + 2); },
                  {"the target holds 2"});
  table.add_error("binary_cross_entropy", [=] { binary_cross_entropy(x, x, {ones({2})}); },
                  {"weight is [2]"});
  table.add_error("hinge_loss", [=] { hinge_loss(x, x); }, {"is 0", "1 or -1"});
  table.add_error("cosine_embedding_loss", [=] { cosine_embedding_loss(x, x, ones({3})); },
                  {"[3]", "[2, 3]"});
  table.add_error("triplet_margin_loss", [=] { triplet_margin_loss(x, x, x[0]); },
                  {"negative is [3]"});
}

const OpFamily family("loss", [](OpTable& table) {
  add_elementwise_rows(table);
  add_class_rows(table);
  add_embedding_rows(table);
  add_ctc_rows(table);
  add_errors(table);
});

}  // namespace
}  // namespace spool::test
