// Apart from the other initialisers, which every program links, since it brings in linear algebra.

#include <spool/nn/init.hpp>
#include <spool/nn/internal/init_support.hpp>

namespace spool::nn::init {

Tensor orthogonal(const Tensor& weight, double gain) {
  check_weight("init::orthogonal", weight, gain);
  if (weight.numel() == 0) return weight;
  const int64_t rows = weight.size(0);
  const int64_t columns = weight.numel() / rows;
  const auto [q, r] =
      qr(randn({std::max(rows, columns), std::min(rows, columns)}, drawn_for(weight)));
  // QR has a preference among signs. Without it, all orthogonal matrices are equally likely.
  const Tensor tall = gain * where(diagonal(r) < 0, -q, q);
  return overwrite("init::orthogonal", weight,
                   reshape(rows < columns ? transpose(tall) : tall, weight.shape()));
}

}  // namespace spool::nn::init
