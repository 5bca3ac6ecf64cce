#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// How much output `i` of `out` takes from input `j` of `in`: a tent or a box around its position.
double share(bool linear, Coordinates coordinates, double i, double out, double j, double in) {
  double at = i * in / out;
  if (coordinates == Coordinates::HalfPixel) at = (i + 0.5) * in / out - 0.5;
  if (coordinates == Coordinates::AlignCorners) at = out > 1 ? i * (in - 1) / (out - 1) : 0;
  at = std::clamp(at, 0.0, in - 1);
  if (linear) return std::max(1 - std::abs(at - j), 0.0);
  return j == (coordinates == Coordinates::Asymmetric ? std::floor(at) : std::round(at)) ? 1 : 0;
}

auto resized(const Shape& size, bool linear, Coordinates coordinates) {
  return [=](const Refs& in) {
    const int64_t first = in[0].shape.size() - size.size();
    const Shape pixels = in[0].shape.slice(first, first + size.size());
    return generate(in[0].shape.slice(0, first).joined(size), [&](const Index& out) {
      double sum = 0;
      for_each_index(pixels, [&](const Index& from) {
        double weight = 1;
        for (int64_t i = 0; i < size.size(); ++i) {
          weight *= share(linear, coordinates, out[first + i], size[i], from[i], pixels[i]);
        }
        if (weight != 0) sum += weight * in[0][out.slice(0, first).joined(from)];
      });
      return sum;
    });
  };
}

void add_resizes(OpTable& table, const Shape& x, const Shape& size, Coordinates coordinates) {
  const std::string note = to_string(x) + " " + std::to_string(static_cast<int>(coordinates));
  table.add({"resize_bilinear",
             note,
             {x},
             [=](const Inputs& in) { return resize_bilinear(in[0], size, coordinates); },
             resized(size, true, coordinates)});
  table.add({"resize_nearest",
             note,
             {x},
             [=](const Inputs& in) { return resize_nearest(in[0], size, coordinates); },
             resized(size, false, coordinates)});
}

void add_interpolate(OpTable& table, const Input& x, const InterpolateOptions& options,
                     const Shape& size, Coordinates coordinates) {
  table.add({"interpolate",
             to_string(x.shape),
             {x},
             [=](const Inputs& in) { return interpolate(in[0], options); },
             resized(size, options.mode == Interpolation::Linear, coordinates)});
}

// Boxes 0, 1 and 2 lie along a line, each sharing a third of its union with the next. Box 3 is
// box 0 from its other corners, and box 4 is far away.
void add_suppression(OpTable& table, double threshold, const SuppressionOptions& options,
                     const std::vector<double>& taken) {
  table.add({"non_max_suppression",
             std::to_string(threshold),
             {},
             [=](const Inputs& /*in*/) {
               const Tensor boxes =
                   tensor({0, 0, 2, 1, 1, 0, 3, 1, 2, 0, 4, 1, 2, 1, 0, 0, 8, 8, 9, 9}, {5, 4});
               return non_max_suppression(boxes, tensor({0.8F, 0.7F, 0.1F, 0.8F, 0.9F}), threshold,
                                          options);
             },
             [=](const Refs& /*in*/) {
               return generate({std::ssize(taken)}, [&](const Index& i) { return taken[i[0]]; });
             }});
}

void add_rows(OpTable& table) {
  using enum Coordinates;
  for (const Coordinates coordinates : {HalfPixel, AlignCorners, Asymmetric}) {
    add_resizes(table, {2, 3, 4, 5}, {7, 19}, coordinates);
    add_resizes(table, {1, 18, 9, 7}, {2, 3}, coordinates);
    add_resizes(table, {2, 3, 1}, {1, 4}, coordinates);
  }
  add_resizes(table, {0, 2, 3, 3}, {2, 2}, HalfPixel);
  add_interpolate(table, {2, 3, 5}, {.size = 8, .mode = Interpolation::Linear}, {8}, HalfPixel);
  add_interpolate(table, {3, 9, 8, 8}, {.scale_factor = {2}}, {16, 16}, Asymmetric);
  add_interpolate(table, integers(-9, 9, {1, 2, 4, 3}),
                  {.scale_factor = {0.5, 3}, .mode = Interpolation::NearestExact}, {2, 9},
                  HalfPixel);
  add_interpolate(table, {2, 2, 3, 4, 2},
                  {.size = {5, 3, 4}, .mode = Interpolation::Linear, .align_corners = true},
                  {5, 3, 4}, AlignCorners);
  add_suppression(table, 0.3, {}, {4, 0, 2});
  add_suppression(table, 0.5, {}, {4, 0, 1, 2});
  add_suppression(table, 1, {.max_output_size = 3}, {4, 0, 3});
  add_suppression(table, 0, {.score_threshold = 0.1}, {4, 0});
  add_suppression(table, 0.4, {.score_threshold = 1}, {});

  const Tensor x = ones({1, 1, 2, 2});
  table.add_error("resize_bilinear", [x] { resize_bilinear(x, {0, 3}); }, {"size [0, 3]"});
  table.add_error("resize_bilinear", [x] { resize_bilinear(cast(x, DType::Int64), 3); }, {"int64"});
  table.add_error("resize_nearest", [] { resize_nearest(ones({1, 0, 2}), 3); }, {"pixels"});
  table.add_error("resize_nearest", [x] { resize_nearest(x, 100000); }, {"[1, 1, 100000, 100000]"});
  table.add_error("interpolate", [x] { interpolate(x, {}); }, {"size or scale_factor"});
  table.add_error("interpolate", [x] { interpolate(x, {.scale_factor = {0.1}}); }, {"0.1"});
  table.add_error("non_max_suppression", [] { non_max_suppression(ones({3, 4}), ones({2})); },
                  {"[3, 4]", "[2]"});
  table.add_error("non_max_suppression", [] { non_max_suppression(ones({2, 4}), ones({2}), 2); },
                  {"iou_threshold"});
}

const OpFamily family("image", add_rows);

}  // namespace
}  // namespace spool::test
