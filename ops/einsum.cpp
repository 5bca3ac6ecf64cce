#include <limits>
#include <spool/ops/internal/support.hpp>
#include <string>

namespace spool {
namespace {

// One character per axis. Those under an ellipsis get digits, counted from its end so that they
// line up as in broadcasting.
using Labels = std::string;
constexpr std::string_view kEllipsisLabels = "76543210";

// Those of `labels` that are in `others`, or with `wanted` false those that are not.
Labels filter(std::string_view labels, std::string_view others, bool wanted = true) {
  Labels kept;
  for (const char label : labels) {
    if (others.contains(label) == wanted) kept += label;
  }
  return kept;
}

// A tensor whose axes have different labels.
struct Term {
  Tensor x;
  Labels labels;

  Dims axes(const Labels& some) const {
    Dims found;
    for (const char label : some) found.push_back(static_cast<int64_t>(labels.find(label)));
    return found;
  }
  Shape sizes(const Labels& some) const {
    Shape found = axes(some);
    for (int64_t& axis : found) axis = x.size(axis);
    return found;
  }
  Tensor arranged(const Labels& order, const Shape& shape) const {
    const Tensor permuted = order == labels ? x : permute(x, axes(order));
    return permuted.shape() == shape ? permuted : reshape(permuted, shape);
  }
  Term summed_to(const Labels& needed) const {
    const Labels dropped = filter(labels, needed, false);
    if (dropped.empty()) return *this;
    return {cast(sum(x, axes(dropped)), x.dtype()), filter(labels, needed)};
  }
};

// The product of two terms, summed over the labels that are not `needed`.
Term contract(const Term& first, const Term& second, const Labels& needed) {
  const Term a = first.summed_to(needed + second.labels);
  const Term b = second.summed_to(needed + first.labels);
  const Labels shared = filter(a.labels, b.labels);
  const Labels batch = filter(shared, needed);
  const Labels inner = filter(shared, needed, false);
  const Labels rows = filter(a.labels, shared, false);
  const Labels cols = filter(b.labels, shared, false);
  const Labels labels = batch + rows + cols;
  check(labels.size() <= kMaxRank, "einsum: a partial product has {} axes, and the limit is {}",
        labels.size(), kMaxRank);

  // Batch axes stay apart if they can, as merging them may take a copy.
  Shape leading = a.sizes(batch);
  if (leading.size() + 2 > kMaxRank) leading = {leading.product()};
  const int64_t m = a.sizes(rows).product();
  const int64_t k = a.sizes(inner).product();
  const int64_t n = b.sizes(cols).product();
  const Tensor left = a.arranged(batch + rows + inner, leading.joined({m, k}));
  const Tensor right = b.arranged(batch + inner + cols, leading.joined({k, n}));
  Tensor y;
  if (k == 1) {
    y = left * right;
  } else if (m == 1 && n == 1) {
    y = cast(sum(left * transpose(right, -1, -2), -1), left.dtype());
  } else {
    y = matmul(left, right);
  }
  return {reshape(y, a.sizes(batch + rows).joined(b.sizes(cols))), labels};
}

class Einsum {
 public:
  Einsum(std::string_view equation, const std::vector<Tensor>& operands) : equation_(equation) {
    sizes_.fill(1);
    const std::string text = filter(equation, " ", false);
    const std::size_t arrow = text.find("->");
    std::string_view inputs = std::string_view(text).substr(0, arrow);
    const int64_t count = std::ranges::count(inputs, ',') + 1;
    require(count == std::ssize(operands), "names {} operands, but got {}", count, operands.size());
    for (const Tensor& x : operands) {
      const std::string_view subscripts = inputs.substr(0, inputs.find(','));
      inputs.remove_prefix(std::min(subscripts.size() + 1, inputs.size()));
      add_operand(x, subscripts);
    }
    set_output(arrow == std::string::npos ? implicit_output() : text.substr(arrow + 2));
  }

  Tensor evaluate() {
    while (terms_.size() > 1) {
      const auto [i, j] = cheapest_pair();
      terms_[i] = contract(terms_[i], terms_[j], needed_beyond(i, j));
      terms_.erase(terms_.begin() + j);
    }
    const Term result = terms_[0].summed_to(output_);
    Shape shape;
    for (const char label : output_) shape.push_back(sizes_[label]);
    return result.arranged(filter(output_, result.labels), shape);
  }

 private:
  template <class... Args>
  void require(bool condition, std::string_view problem, const Args&... args) const {
    if (!condition) fail("einsum: \"{}\" {}", equation_, format_message(problem, args...));
  }

  // `subscripts` with labels for `hidden` axes in place of any ellipsis.
  Labels expand(std::string_view subscripts, int64_t hidden) const {
    Labels labels(subscripts);
    const std::size_t dots = labels.find("...");
    if (dots != Labels::npos) labels.erase(dots, 3);
    for (const char c : labels) {
      require((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'),
              "has \"{}\", which must be letters and at most one ellipsis", subscripts);
    }
    if (dots != Labels::npos) labels.insert(dots, kEllipsisLabels.substr(kMaxRank - hidden));
    return labels;
  }

  void add_operand(const Tensor& x, std::string_view subscripts) {
    const int64_t hidden = std::max<int64_t>(x.dim() - std::ssize(expand(subscripts, 0)), 0);
    Term term{x, expand(subscripts, hidden)};
    require(std::ssize(term.labels) == x.dim(), "has \"{}\" for operand {}, which is {}",
            subscripts, terms_.size(), x.shape());
    hidden_ = std::max(hidden_, hidden);
    seen_ += term.labels;
    for (int64_t axis = 0; axis < x.dim(); ++axis) {
      const char label = term.labels[axis];
      const int64_t size = x.size(axis);
      const bool is_repeat = term.axes({label})[0] != axis;
      const int64_t other = is_repeat ? term.sizes({label})[0] : sizes_[label];
      require(size == other || (!is_repeat && (size == 1 || other == 1)),
              "needs size {} on axis {} of operand {}, which is {}", other, axis, terms_.size(),
              x.shape());
      if (size != 1) sizes_[label] = size;
    }
    for (const char label : Labels(term.labels)) {
      while (term.labels.find(label) != term.labels.rfind(label)) take_diagonal(term, label);
    }
    // Without its axes of size one, an operand broadcasts by itself.
    Labels longer;
    for (const char label : term.labels) {
      if (term.sizes({label})[0] != 1) longer += label;
    }
    terms_.push_back({term.arranged(term.labels, term.sizes(longer)), longer});
  }

  static void take_diagonal(Term& term, char label) {
    const auto first = static_cast<int64_t>(term.labels.find(label));
    const auto last = static_cast<int64_t>(term.labels.rfind(label));
    term.x = diagonal(term.x, 0, first, last);
    term.labels.erase(last, 1).erase(first, 1) += label;
  }

  // The ellipsis, then in alphabetical order the letters that appear once.
  std::string implicit_output() const {
    Labels once;
    for (const char label : filter(seen_, kEllipsisLabels, false)) {
      if (std::ranges::count(seen_, label) == 1) once += label;
    }
    std::ranges::sort(once);
    return "..." + once;
  }

  void set_output(const std::string& subscripts) {
    output_ = expand(subscripts, hidden_);
    for (const char label : output_) {
      require(seen_.contains(label), "has '{}' in its output but in no operand", label);
      require(std::ranges::count(output_, label) == 1, "repeats '{}' in its output", label);
    }
    require(output_.size() <= kMaxRank, "gives {} axes, and the limit is {}", output_.size(),
            kMaxRank);
  }

  Labels needed_beyond(int64_t i, int64_t j) const {
    Labels needed = output_;
    for (int64_t other = 0; other < std::ssize(terms_); ++other) {
      if (other != i && other != j) needed += terms_[other].labels;
    }
    return needed;
  }

  // The two terms whose product frees the most memory, preferring those that share a label.
  std::pair<int64_t, int64_t> cheapest_pair() const {
    std::pair<int64_t, int64_t> best{0, 1};
    std::pair lowest{true, std::numeric_limits<double>::infinity()};
    for (int64_t j = 1; j < std::ssize(terms_); ++j) {
      for (int64_t i = 0; i < j; ++i) {
        const Term& a = terms_[i];
        const Term& b = terms_[j];
        const Labels added = filter(b.labels, a.labels, false);
        double size = 1;
        for (const char label : filter(a.labels + added, needed_beyond(i, j))) {
          size *= static_cast<double>(sizes_[label]);
        }
        const std::pair cost{added == b.labels,
                             size - static_cast<double>(a.x.numel() + b.x.numel())};
        if (cost < lowest) {
          lowest = cost;
          best = {i, j};
        }
      }
    }
    return best;
  }

  std::string_view equation_;
  std::vector<Term> terms_;
  std::array<int64_t, 128> sizes_{};  // By label.
  Labels seen_, output_;
  int64_t hidden_ = 0;  // The most axes under an ellipsis.
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  DType dtype = DType::Bool;
  for (const Tensor& x : operands) dtype = promote_types(dtype, x.dtype());
  check(operands.empty() || is_integer(dtype) || is_differentiable(dtype),
        "einsum: is not defined for {}", dtype);
  std::vector<Tensor> factors = operands;
  // 16-bit floats are rounded once, at the end. One operand alone may give a view.
  for (Tensor& x : factors) x = operands.size() > 1 ? widened(cast(x, dtype)) : x;
  return cast(Einsum(equation, factors).evaluate(), dtype);
}

}  // namespace spool
