#include "inputs.hpp"

#include <spool/core/error.hpp>
#include <spool/ops/ops.hpp>
#include <string>

namespace spool::bench {

int64_t Size::operator[](char axis) const {
  return axis <= '9' ? axis - '0' : values.at(kLetters.find(axis));
}

Tensor draw_input(std::string_view notation, const Size& size) {
  const std::string_view kind = notation.substr(0, notation.find(':'));
  Shape shape;
  for (const char axis : notation.substr(kind.size() + 1)) shape.push_back(size[axis]);

  if (kind == "normal") return randn(shape);
  if (kind == "weight") return randn(shape) / shape.back();
  if (kind == "double") return cast(randn(shape), DType::Float64);
  if (kind == "bfloat16") return cast(randn(shape), DType::BFloat16);
  if (kind == "complex") return complex(randn(shape), randn(shape));
  if (kind == "unit" || kind == "target") return 0.05 + 0.9 * rand(shape);
  if (kind == "near_one") return 0.99 + 0.02 * rand(shape);
  if (kind == "sign") return where(rand(shape) < 0.5, -1.0, 1.0);
  if (kind == "mask") return rand(shape) < 0.5;
  if (kind.starts_with("below")) return randint(0, size[kind.back()], shape);
  if (kind != "definite") throw Error("no input is of the kind " + std::string(kind));
  const Tensor root = randn(shape);
  return matmul(root, transpose(root, -1, -2)) / (4 * shape.back()) + 0.8 * eye(shape.back());
}

bool has_gradient(std::string_view notation) {
  return std::ranges::none_of(std::array{"target", "sign", "mask", "below"},
                              [&](const char* kind) { return notation.starts_with(kind); });
}

Tensor strided(const Tensor& x) {
  const int64_t innermost = x.dim() >= 4 ? 1 : -2;
  return detach(movedim(contiguous(movedim(x, innermost, -1)), -1, innermost));
}

}  // namespace spool::bench
