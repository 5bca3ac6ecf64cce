// Random programs of views, writes and ops, run side by side in Spool and on a naive model that
// carries every element's derivatives forward.

#include <cmath>
#include <deque>
#include <random>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"
#include "support/reference.hpp"

using namespace spool;
using namespace spool::test;

namespace {

using I = const Index&;

constexpr int64_t kInputs = 36;

// A number, and its derivative with respect to each input.
struct Dual {
  double value = 0;
  std::array<double, kInputs> slopes{};
};

// `value`, as a function of `a` and `b` with the partial derivatives `da` and `db`.
Dual chained(double value, const Dual& a, double da, const Dual& b = {}, double db = 0) {
  Dual result{value};
  for (int64_t i = 0; i < kInputs; ++i) result.slopes[i] = da * a.slopes[i] + db * b.slopes[i];
  return result;
}

Dual plus(const Dual& a, const Dual& b) { return chained(a.value + b.value, a, 1, b, 1); }
Dual times(const Dual& a, const Dual& b) {
  return chained(a.value * b.value, a, b.value, b, a.value);
}

// A tensor, and for each of its elements the number of the model's cell that holds it.
struct Twin {
  Tensor tensor;
  Ref cells;
};

class Program {
 public:
  Program(unsigned seed, const Tensor& input) : bits_(seed) {
    const Ref values(input);
    variables_.push_back(fresh(clone(input), input.shape(), [&](I i) {
      Dual x{values[i]};
      x.slopes[values.offset(i)] = 1;
      return x;
    }));
    for (int step = 0; step < 8; ++step) {
      if (below(4) == 0) variables_.push_back(any_views(any_variable()));  // It outlives writes.
      below(3) == 0 ? compute() : write();
    }
  }

  // Compares every variable, and the gradient of a weighted sum of them all.
  void check(const Tensor& input, bool create_graph) {
    Tensor loss = zeros({}, DType::Float64);
    Dual expected;
    for (const Twin& x : variables_) {
      const Ref weights = generate(x.cells.shape, [&](I) { return below(9) - 4; });
      const Ref values = generate(x.cells.shape, [&](I i) { return at(x, i).value; });
      check_close(x.tensor, tensor(values.values, values.shape), 1e-12);
      loss = loss + sum(x.tensor * tensor(weights.values, weights.shape));
      for_each_index(weights.shape,
                     [&](I i) { expected = plus(expected, times(at(x, i), {weights[i]})); });
    }
    if (!input.requires_grad()) return;
    check_values(
        grad({loss}, {input}, {.create_graph = create_graph, .materialize_grads = true})[0],
        {expected.slopes.begin(), expected.slopes.end()}, 1e-12);
  }

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(bits_() % bound); }
  Dual& at(const Twin& x, I i) { return cells_[static_cast<std::size_t>(x.cells[i])]; }
  const Twin& any_variable() { return variables_[below(std::ssize(variables_))]; }

  Twin fresh(const Tensor& tensor, const Shape& shape, const std::function<Dual(I)>& element) {
    return {tensor, generate(shape, [&](I i) {
              cells_.push_back(element(i));
              return cells_.size() - 1;
            })};
  }

  static Twin viewed(const Tensor& view, const Twin& x, const Shape& shape,
                     const std::function<Index(I)>& source) {
    return {view, generate(shape, [&](I i) { return x.cells[source(i)]; })};
  }

  static Twin reversed(const Twin& x, int64_t axis) {
    const Shape& shape = x.cells.shape;
    return viewed(slice(x.tensor, axis, {}, {}, -1), x, shape,
                  [&](I i) { return i.replaced(axis, shape[axis] - 1 - i[axis]); });
  }

  Twin any_view(const Twin& x) {
    const Shape& shape = x.cells.shape;
    if (shape.empty())
      return {x.tensor[NewAxis], generate({1}, [&](I) { return x.cells.values[0]; })};
    const int64_t a = below(shape.size());
    const int64_t b = below(shape.size());
    const int64_t start = below(shape[a]);
    const auto swapped = [&](I i) { return i.replaced(a, i[b]).replaced(b, i[a]); };
    switch (below(6)) {
      case 0: return reversed(x, a);
      case 1: return viewed(transpose(x.tensor, a, b), x, swapped(shape), swapped);
      case 2:
        return viewed(unstack(x.tensor, a)[start], x, shape.erased(a),
                      [&](I i) { return i.inserted(a, start); });
      case 3: {
        const int64_t step = 1 + below(2);
        return viewed(slice(x.tensor, a, start / 2, {}, step), x,
                      shape.replaced(a, (shape[a] - start / 2 - 1) / step + 1),
                      [&](I i) { return i.replaced(a, start / 2 + step * i[a]); });
      }
      case 4:
        if (a >= b)
          return viewed(select(x.tensor, a, start), x, shape.erased(a),
                        [&](I i) { return i.inserted(a, start); });
        return viewed(diagonal(x.tensor, 0, a, b), x,
                      shape.erased(b).erased(a).joined({std::min(shape[a], shape[b])}), [&](I i) {
                        return i.erased(i.size() - 1).inserted(a, i.back()).inserted(b, i.back());
                      });
      default: {
        Twin merged{flatten(x.tensor, a), x.cells};
        merged.cells.shape = shape.slice(0, a).joined({shape.slice(a, shape.size()).product()});
        return merged.tensor.array().shares_storage(x.tensor.array()) ? merged : x;
      }
    }
  }

  Twin any_views(Twin x) {
    for (int64_t count = below(4); count > 0; --count) x = any_view(x);
    return x;
  }

  // Subscripts for `x`, and the cells that they pick: all, some rows, or those under a mask.
  std::pair<Subscripts, Ref> any_subscripts(const Twin& x) {
    const Shape& shape = x.cells.shape;
    const int64_t kind = shape.empty() ? 0 : below(3);
    if (kind == 0) return {Ellipsis, x.cells};
    if (kind == 1) {
      const int64_t axis = below(shape.size());
      const Ref rows = generate({1 + below(4)}, [&](I) { return below(shape[axis]); });
      std::vector<Subscript> items(axis, Slice());
      items.emplace_back(cast(tensor(rows.values), DType::Int64));
      return {items, generate(shape.replaced(axis, rows.shape[0]), [&](I i) {
                return x.cells[i.replaced(axis, static_cast<int64_t>(rows.values[i[axis]]))];
              })};
    }
    Ref picked(Shape{0});
    const Ref mask = generate(shape, [&](I i) {
      if (below(2) == 0 && picked.shape[0] > 0) return 0;
      picked.values.push_back(x.cells[i]);
      return ++picked.shape[0], 1;
    });
    return {tensor(mask.values, shape) > 0, picked};
  }

  // A copy, in `shape`, of elements of some variable.
  Twin any_operand(const Shape& shape) {
    const Twin x = any_views(any_variable());
    const Ref places = generate(shape, [&](I) { return below(x.cells.shape.product()); });
    return {
        flatten(x.tensor)[cast(tensor(places.values, shape), DType::Int64)],
        generate(shape, [&](I i) { return x.cells.values[static_cast<std::size_t>(places[i])]; })};
  }

  void compute() {
    const Twin a = any_views(any_variable());
    const Shape& shape = a.cells.shape;
    const Twin b = any_operand(shape);
    const bool squash = below(2) == 0;
    // Each result is cloned or summed, as backward refuses a saved tensor that was written to.
    const Tensor result = squash ? tanh(a.tensor) + b.tensor : clone(a.tensor) * b.tensor;
    variables_.push_back(fresh(result, shape, [&](I i) {
      const double y = std::tanh(at(a, i).value);
      return squash ? chained(y + at(b, i).value, at(a, i), 1 - y * y, at(b, i), 1)
                    : times(at(a, i), at(b, i));
    }));
  }

  void write() {
    const Twin view = any_views(any_variable());
    const auto [subscripts, cells] = any_subscripts(view);
    const Twin target{{}, cells};
    const Shape& shape = cells.shape;
    const bool overlap = shape == view.cells.shape && !shape.empty() && below(2) == 0;
    const Twin source = overlap ? reversed(view, below(shape.size()))
                                : any_operand(shape.slice(below(shape.size() + 1), shape.size()));
    const int64_t kind = below(3);
    if (kind == 0) view.tensor[subscripts] = source.tensor;
    if (kind == 1) view.tensor[subscripts] += source.tensor;
    if (kind == 2) view.tensor[subscripts] *= source.tensor;
    const Twin results = fresh({}, shape, [&](I i) {
      return kind == 0 ? at(source, i) : (kind == 1 ? plus : times)(at(target, i), at(source, i));
    });
    for_each_index(shape, [&](I i) { at(target, i) = at(results, i); });
  }

  std::mt19937 bits_;
  std::deque<Dual> cells_;
  std::vector<Twin> variables_;
};

}  // namespace

TEST_CASE("random chains of views, writes and ops give the model's values and gradients") {
  for (unsigned seed = 0; seed < 900; ++seed) {
    INFO("seed ", seed);
    manual_seed(seed);
    Tensor input = 2 * rand({3, 4, 3}, {.dtype = DType::Float64}) - 1;
    if (seed % 2 == 0) input = detach(transpose(input));
    input.set_requires_grad(seed % 3 != 0);
    CHECK_NOTHROW(Program(seed, input).check(input, seed % 3 == 2));
  }
}
