#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Values = std::vector<double>;

// `f` of each window's values inside the input, and of how many of its taps are within the padding.
Ref slide(const Ref& x, const Shape& shape, const Shape& kernel, const MaxPoolOptions& window,
          const std::function<double(const Values&, double)>& f) {
  return generate(shape, [&](const Index& out) {
    Values inside;
    double padded = 0;
    for_each_index(kernel, [&](const Index& tap) {
      Index at = out;
      bool is_inside = true;
      for (int64_t i = 0; i < kernel.size(); ++i) {
        at[i + 2] = out[i + 2] * window.stride[i] + tap[i] * window.dilation[0] - window.padding[0];
        if (at[i + 2] >= x.shape[i + 2] + window.padding[0]) return;
        is_inside = is_inside && at[i + 2] >= 0 && at[i + 2] < x.shape[i + 2];
      }
      ++padded;
      if (is_inside) inside.push_back(x[at]);
    });
    return f(inside, padded);
  });
}

void add_max(OpTable& table, const Shape& x, const Shape& kernel, const MaxPoolOptions& options,
             const Shape& y) {
  table.add({"max_pool2d",
             to_string(x),
             {x},
             [=](const Inputs& in) { return max_pool2d(in[0], kernel, options); },
             [=](const Refs& in) {
               return slide(in[0], y, kernel, options, [](const Values& inside, double /*padded*/) {
                 return std::ranges::max(inside);
               });
             }});
}

void add_average(OpTable& table, const Shape& x, const Shape& kernel, const AvgPoolOptions& options,
                 const Shape& y) {
  table.add({"avg_pool2d",
             to_string(x),
             {x},
             [=](const Inputs& in) { return avg_pool2d(in[0], kernel, options); },
             [=](const Refs& in) {
               return slide(in[0], y, kernel, {options.stride, options.padding},
                            [&](const Values& inside, double padded) {
                              return std::accumulate(inside.begin(), inside.end(), 0.0) /
                                     (options.count_include_pad
                                          ? padded
                                          : static_cast<double>(inside.size()));
                            });
             }});
}

void add_rows(OpTable& table) {
  add_max(table, {9, 19, 12, 10}, {2, 2}, {.stride = {2, 2}}, {9, 19, 6, 5});
  add_max(table, {2, 3, 7, 7}, {2, 2}, {.stride = {2, 2}}, {2, 3, 3, 3});
  add_max(table, {2, 5, 8, 6}, {3, 3}, {.stride = {2, 1}, .padding = 1, .ceil_mode = true},
          {2, 5, 5, 6});
  add_max(table, {1, 2, 9, 9}, {3, 2}, {.stride = {1, 2}, .padding = 1, .dilation = 2},
          {1, 2, 7, 5});
  add_max(table, {0, 2, 4, 4}, {2, 2}, {.stride = {2, 2}}, {0, 2, 2, 2});
  add_average(table, {2, 17, 4, 6}, {2, 2}, {.stride = {2, 2}}, {2, 17, 2, 3});
  add_average(table, {1, 2, 8, 8}, {3, 3}, {.stride = {3, 4}, .ceil_mode = true}, {1, 2, 3, 2});
  add_average(table, {2, 3, 6, 5}, {3, 3}, {.stride = {2, 2}, .padding = 1, .ceil_mode = true},
              {2, 3, 4, 3});
  add_average(table, {2, 3, 5, 5}, {3, 3},
              {.stride = {1, 1}, .padding = 1, .count_include_pad = false}, {2, 3, 5, 5});
  table.add({"adaptive_avg_pool2d",
             "overlapping rows, all columns",
             {{2, 3, 5, 4}},
             [](const Inputs& in) { return adaptive_avg_pool2d(in[0], {2, 1}); },
             [](const Refs& in) {
               return slide(in[0], {2, 3, 2, 1}, {3, 4}, {.stride = {2, 1}},
                            [](const Values& inside, double count) {
                              return std::accumulate(inside.begin(), inside.end(), 0.0) / count;
                            });
             }});

  table.add_error("max_pool2d", [] { max_pool2d(ones({1, 1, 2, 2}), 3); },
                  {"[3, 3]", "[1, 1, 2, 2]"});
  table.add_error("avg_pool2d", [] { avg_pool2d(ones({1, 4, 4}), 2, {.padding = 2}); }, {"half"});
  table.add_error("adaptive_avg_pool2d", [] { adaptive_avg_pool2d(ones({4, 4}), 1); }, {"[4, 4]"});
}

const OpFamily family("pool", add_rows);

}  // namespace
}  // namespace spool::test
