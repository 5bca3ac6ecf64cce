#include "peer/family.hpp"

namespace spool::test {
namespace {

auto fourier(decltype(&fft) transform) {
  return [transform](const Args& a) {
    return transform(a[0], a.optional(1), a.integer(2), static_cast<FftNorm>(a.integer(3)));
  };
}

const PeerFamily family("linalg", [](PeerOps& ops) {
  ops["matmul/complex"] = ops["matmul/integer"] = [](const Args& a) { return matmul(a[0], a[1]); };
  ops["outer"] = [](const Args& a) { return outer(a[0], a[1]); };
  ops["einsum"] = [](const Args& a) { return einsum(a.text(0), a.from(1)); };
  ops["solve"] = [](const Args& a) { return solve(a[0], a[1]); };
  ops["solve_triangular"] = [](const Args& a) {
    return solve_triangular(a[0], a[1], a.flag(2), {a.flag(3), a.flag(4)});
  };
  ops["inverse"] = [](const Args& a) { return inverse(a[0]); };
  ops["det"] = [](const Args& a) { return det(a[0]); };
  ops["slogdet"] = [](const Args& a) {
    const auto [sign, logabsdet] = slogdet(a[0]);
    return Outputs{sign, logabsdet};
  };
  ops["cholesky"] = [](const Args& a) { return cholesky(a[0], a.flag(1)); };
  ops["qr"] = [](const Args& a) {
    const auto [q, r] = qr(a[0]);
    return Outputs{q, r};
  };
  ops["svd"] = [](const Args& a) {
    const auto [u, s, vh] = svd(a[0], false);
    return Outputs{u * u, s, vh * vh};
  };
  ops["eigh"] = [](const Args& a) {
    const auto [values, vectors] = eigh(a[0], a.flag(1));
    return Outputs{values, vectors * vectors};
  };
  ops["fft"] = fourier(fft);
  ops["ifft"] = fourier(ifft);
  ops["rfft"] = fourier(rfft);
  ops["irfft"] = fourier(irfft);
});

}  // namespace
}  // namespace spool::test
