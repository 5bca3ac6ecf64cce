#include "peer/family.hpp"

namespace spool::test {
namespace {

const PeerFamily family("classifier", [](PeerOps& ops) {
  ops["matmul"] = [](const Args& a) { return matmul(a[0], a[1]); };
  ops["linear"] = [](const Args& a) { return linear(a[0], a[1], a[2]); };
  ops["linear/relu"] = [](const Args& a) { return linear(a[0], a[1], a[2], Activation::ReLU); };
  ops["conv2d"] = [](const Args& a) {
    return conv2d(a[0], a[1], a[2], {a.ints(3), a.ints(4), a.ints(5), a.integer(6)});
  };
  ops["max_pool2d"] = [](const Args& a) {
    return max_pool2d(a[0], a.ints(1), {a.ints(2), a.ints(3), a.ints(4), a.flag(5)});
  };
  ops["avg_pool2d"] = [](const Args& a) {
    return avg_pool2d(a[0], a.ints(1), {a.ints(2), a.ints(3), a.flag(4), a.flag(5)});
  };
  ops["adaptive_avg_pool2d"] = [](const Args& a) { return adaptive_avg_pool2d(a[0], a.ints(1)); };
  ops["batch_norm"] = [](const Args& a) {
    const BatchNormOptions options{a.flag(5), a.real(6), a.real(7)};
    return Outputs{batch_norm(a[0], a[1], a[2], a[3], a[4], options), a[1], a[2]};
  };
  ops["batch_norm/nan"] = [](const Args& a) {
    return batch_norm(a[0], a[1], a[2], a[3], a[4], {a.flag(5), a.real(6), a.real(7)});
  };
  ops["softmax"] = [](const Args& a) { return softmax(a[0], a.integer(1)); };
  ops["log_softmax"] = [](const Args& a) { return log_softmax(a[0], a.integer(1)); };
  ops["cross_entropy"] = [](const Args& a) {
    const auto reduction = static_cast<Reduction>(a.integer(3));
    return cross_entropy(a[0], a[1], {.ignore_index = a.integer(2), .reduction = reduction});
  };
});

}  // namespace
}  // namespace spool::test
