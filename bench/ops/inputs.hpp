#pragma once

// An input is written as a kind, a colon and its axes: "normal:MN" is an M by N matrix.
//
//   normal, double, bfloat16, complex   standard normal, in that dtype
//   weight                              normal, divided by the last axis's size
//   unit, near_one                      uniform in (0.05, 0.95) and in (0.99, 1.01)
//   definite                            well-conditioned positive definite matrices
//   target, sign, mask                  without a gradient: as unit; 1 or -1; bool
//   belowM                              int64 in [0, M), and likewise for any axis
//
// An axis is a digit, or a letter whose value depends on the Size.

#include <array>
#include <spool/autograd/tensor.hpp>
#include <string_view>

namespace spool::bench {

/// A value for each letter that names an axis.
struct Size {
  /// Rows and columns; batch, channels and image side; steps and features; a square matrix's side.
  static constexpr std::string_view kLetters = "MNBCHTFS";

  /// The value of a letter or a digit.
  int64_t operator[](char axis) const;

  std::string_view name;
  std::array<int64_t, kLetters.size()> values;
};

/// The data of these fit a core's first cache, its second, and neither.
inline constexpr std::array kSizes{Size{"small", {16, 64, 2, 8, 8, 8, 16, 8}},
                                   Size{"medium", {256, 384, 8, 32, 20, 48, 64, 64}},
                                   Size{"large", {2000, 1536, 16, 64, 56, 256, 128, 384}}};

/// Draws the input that `notation` describes.
Tensor draw_input(std::string_view notation, const Size& size);

/// Whether the input that `notation` describes gets a gradient.
bool has_gradient(std::string_view notation);

/// `x` stored channels-last if it is a batch of images, and else with its last two axes swapped.
Tensor strided(const Tensor& x);

}  // namespace spool::bench
