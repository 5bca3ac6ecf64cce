#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// The elements under one window, their flat positions, and how many taps are within the padding.
struct Window {
  std::vector<double> values, positions;
  double padded = 0;
};
using Summary = std::function<double(const Window&)>;

double largest(const Window& w) { return std::ranges::max(w.values); }
double smallest(const Window& w) { return std::ranges::min(w.values); }
double total(const Window& w) { return std::accumulate(w.values.begin(), w.values.end(), 0.0); }
double average(const Window& w) { return total(w) / static_cast<double>(w.values.size()); }
double position_of_largest(const Window& w) {
  return w.positions[std::ranges::max_element(w.values) - w.values.begin()];
}

void add_element(Window& window, const Ref& x, const Index& at) {
  window.values.push_back(x[at]);
  window.positions.push_back(static_cast<double>(x.offset(at.replaced(0, 0).replaced(1, 0))));
}

auto sliding(const Shape& shape, const Shape& kernel, const MaxPoolOptions& o, const Summary& f) {
  return [=](const Refs& in) {
    const Ref& x = in[0];
    return generate(shape, [&](const Index& out) {
      Window window;
      for_each_index(kernel, [&](const Index& tap) {
        Index at = out;
        bool is_inside = true;
        for (int64_t i = 0; i < kernel.size(); ++i) {
          at[i + 2] = out[i + 2] * o.stride[i] + tap[i] * o.dilation[0] - o.padding[0];
          if (at[i + 2] >= x.shape[i + 2] + o.padding[0]) return;
          is_inside = is_inside && at[i + 2] >= 0 && at[i + 2] < x.shape[i + 2];
        }
        ++window.padded;
        if (is_inside) add_element(window, x, at);
      });
      return f(window);
    });
  };
}

// A window holds the elements that it overlaps when both grids are stretched to one length.
auto adaptive(const Shape& size, const Summary& f) {
  return [=](const Refs& in) {
    const Ref& x = in[0];
    const Shape pixels = x.shape.slice(2, x.shape.size());
    return generate(x.shape.slice(0, 2).joined(size), [&](const Index& out) {
      Window window;
      for_each_index(pixels, [&](const Index& at) {
        for (int64_t i = 0; i < size.size(); ++i) {
          if ((at[i] + 1) * size[i] <= out[i + 2] * pixels[i]) return;
          if (at[i] * size[i] >= (out[i + 2] + 1) * pixels[i]) return;
        }
        add_element(window, x, out.slice(0, 2).joined(at));
      });
      return f(window);
    });
  };
}

// Adds a row for the op named `stem`, x's number of spatial axes, and `suffix`.
void add(OpTable& table, const std::string& stem, const Shape& x,
         const std::function<Tensor(const Inputs&)>& run,
         const std::function<Ref(const Refs&)>& expected, const std::string& suffix = "d") {
  table.add({stem + std::to_string(x.size() - 2) + suffix, to_string(x), {x}, run, expected});
}

void add_max(OpTable& table, const Shape& x, const Shape& kernel, const MaxPoolOptions& options,
             const Shape& y) {
  const auto high = std::array{max_pool1d, max_pool2d, max_pool3d}[x.size() - 3];
  const auto low = std::array{min_pool1d, min_pool2d, min_pool3d}[x.size() - 3];
  const auto find = std::array{max_pool1d_with_indices, max_pool2d_with_indices,
                               max_pool3d_with_indices}[x.size() - 3];
  add(
      table, "max_pool", x, [=](const Inputs& in) { return high(in[0], kernel, options); },
      sliding(y, kernel, options, largest));
  add(
      table, "min_pool", x, [=](const Inputs& in) { return low(in[0], kernel, options); },
      sliding(y, kernel, options, smallest));
  add(
      table, "max_pool", x, [=](const Inputs& in) { return find(in[0], kernel, options).indices; },
      sliding(y, kernel, options, position_of_largest), "d_with_indices");
}

void add_average(OpTable& table, const Shape& x, const Shape& kernel, const AvgPoolOptions& options,
                 const Shape& y) {
  const auto pool = std::array{avg_pool1d, avg_pool2d, avg_pool3d}[x.size() - 3];
  add(
      table, "avg_pool", x, [=](const Inputs& in) { return pool(in[0], kernel, options); },
      sliding(y, kernel, {options.stride, options.padding}, [=](const Window& w) {
        if (options.divisor_override)
          return total(w) / static_cast<double>(*options.divisor_override);
        return options.count_include_pad ? total(w) / w.padded : average(w);
      }));
}

void add_adaptive(OpTable& table, const Shape& x, const Shape& size) {
  const int64_t i = size.size() - 1;
  const auto avg = std::array{adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d}[i];
  const auto high = std::array{adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d}[i];
  const auto find = std::array{adaptive_max_pool1d_with_indices, adaptive_max_pool2d_with_indices,
                               adaptive_max_pool3d_with_indices}[i];
  add(
      table, "adaptive_avg_pool", x, [=](const Inputs& in) { return avg(in[0], size); },
      adaptive(size, average));
  add(
      table, "adaptive_max_pool", x, [=](const Inputs& in) { return high(in[0], size); },
      adaptive(size, largest));
  add(
      table, "adaptive_max_pool", x, [=](const Inputs& in) { return find(in[0], size).indices; },
      adaptive(size, position_of_largest), "d_with_indices");
}

void add_global(OpTable& table, const std::string& op, Tensor (*pool)(const Tensor&, bool),
                const Summary& f) {
  table.add({op,
             "",
             {{2, 3, 4, 5}},
             [=](const Inputs& in) { return pool(in[0], true); },
             adaptive({1, 1}, f)});
  table.add_error(op, [=] { pool(ones({2, 3}), false); }, {"[2, 3]"});
}

void add_rows(OpTable& table) {
  add_max(table, {9, 19, 12, 10}, {2, 2}, {.stride = {2, 2}}, {9, 19, 6, 5});
  add_max(table, {2, 3, 7, 7}, {2, 2}, {.stride = {2, 2}}, {2, 3, 3, 3});
  add_max(table, {2, 5, 8, 6}, {3, 3}, {.stride = {2, 1}, .padding = 1, .ceil_mode = true},
          {2, 5, 5, 6});
  add_max(table, {1, 2, 9, 9}, {3, 2}, {.stride = {1, 2}, .padding = 1, .dilation = 2},
          {1, 2, 7, 5});
  add_max(table, {2, 19, 9, 10}, {5, 4}, {.stride = {2, 3}, .padding = 1}, {2, 19, 4, 3});
  add_max(table, {0, 2, 4, 4}, {2, 2}, {.stride = {2, 2}}, {0, 2, 2, 2});
  add_average(table, {2, 17, 4, 6}, {2, 2}, {.stride = {2, 2}}, {2, 17, 2, 3});
  add_average(table, {1, 2, 8, 8}, {3, 3}, {.stride = {3, 4}, .ceil_mode = true}, {1, 2, 3, 2});
  add_average(table, {2, 3, 6, 5}, {3, 3}, {.stride = {2, 2}, .padding = 1, .ceil_mode = true},
              {2, 3, 4, 3});
  add_average(table, {2, 3, 5, 5}, {3, 3},
              {.stride = {1, 1}, .padding = 1, .count_include_pad = false}, {2, 3, 5, 5});
  add_max(table, {2, 3, 10}, {3}, {.stride = 2, .padding = 1, .ceil_mode = true}, {2, 3, 6});
  add_max(table, {1, 2, 4, 5, 6}, {2, 3, 2}, {.stride = {2, 1, 3}}, {1, 2, 2, 3, 2});
  add_max(table, {2, 32, 7}, {2}, {.stride = 2}, {2, 32, 3});
  add_average(table, {3, 48, 5}, {2}, {.stride = 1}, {3, 48, 4});
  add_average(table, {2, 3, 9}, {4}, {.stride = 3, .padding = 2}, {2, 3, 4});
  add_average(table, {1, 2, 4, 4, 5}, {2, 2, 3}, {.stride = {2, 1, 2}, .divisor_override = 5},
              {1, 2, 2, 3, 2});
  add_adaptive(table, {2, 3, 4}, {7});
  add_adaptive(table, {2, 3, 5, 4}, {2, 1});
  add_adaptive(table, {2, 3, 5, 4}, {1, 1});
  add_adaptive(table, {1, 2, 5, 3, 7}, {3, 3, 2});
  add_global(table, "global_max_pool", global_max_pool, largest);
  add_global(table, "global_min_pool", global_min_pool, smallest);
  add_global(table, "global_avg_pool", global_avg_pool, average);

  table.add_error("min_pool1d", [] { min_pool1d(ones({1, 4}, DType::Bool), 2); }, {"bool"});
  table.add_error("max_pool1d", [] { max_pool1d(full({1, 4}, INT64_MAX), 2); }, {"2^53"});
  table.add_error("avg_pool3d", [] { avg_pool3d(ones({1, 2, 2, 2}), 2, {.divisor_override = 0}); },
                  {"divisor_override"});
  table.add_error("max_pool2d", [] { max_pool2d(ones({1, 1, 2, 2}), 3); },
                  {"[3, 3]", "[1, 1, 2, 2]"});
  table.add_error("avg_pool2d", [] { avg_pool2d(ones({1, 4, 4}), 2, {.padding = 2}); }, {"half"});
  table.add_error("adaptive_avg_pool2d", [] { adaptive_avg_pool2d(ones({4, 4}), 1); }, {"[4, 4]"});
}

const OpFamily family("pool", add_rows);

}  // namespace
}  // namespace spool::test
