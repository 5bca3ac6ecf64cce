#include "peer/family.hpp"

namespace spool::test {
namespace {

Reduction reduction(const Args& a) { return static_cast<Reduction>(a.all.back().item<int64_t>()); }

Tensor ctc(const Args& a, bool zero_infinity) {
  return ctc_loss(log_softmax(a[0], -1), a[1], a[2], a[3],
                  {a.integer(4), reduction(a), zero_infinity});
}

const PeerFamily family("loss", [](PeerOps& ops) {
  ops["mse_loss"] = [](const Args& a) { return mse_loss(a[0], a[1], {reduction(a)}); };
  ops["l1_loss"] = [](const Args& a) { return l1_loss(a[0], a[1], {reduction(a)}); };
  ops["huber_loss"] = [](const Args& a) {
    return huber_loss(a[0], a[1], {reduction(a), a.real(2)});
  };
  ops["smooth_l1_loss"] = [](const Args& a) {
    return smooth_l1_loss(a[0], a[1], {reduction(a), a.real(2)});
  };
  ops["binary_cross_entropy"] = [](const Args& a) {
    return binary_cross_entropy(a[0], a[1], {a[2], reduction(a)});
  };
  ops["binary_cross_entropy_with_logits"] = [](const Args& a) {
    return binary_cross_entropy_with_logits(a[0], a[1], {a[2], reduction(a), a[3]});
  };
  ops["kl_div"] = [](const Args& a) { return kl_div(a[0], a[1], {reduction(a), a.flag(2)}); };
  ops["kl_div/batchmean"] = [](const Args& a) {
    return kl_div(a[0], a[1], {Reduction::BatchMean, a.flag(2)});
  };
  ops["hinge_loss"] = [](const Args& a) {
    return hinge_loss(a[0], a[1], {a.real(2), reduction(a)});
  };
  ops["hinge_embedding_loss"] = [](const Args& a) {
    return hinge_embedding_loss(a[0], a[1], {a.real(2), reduction(a)});
  };
  ops["nll_loss"] = [](const Args& a) {
    return nll_loss(a[0], a[1], {a[2], a.integer(3), reduction(a)});
  };
  ops["cross_entropy"] = [](const Args& a) {
    return cross_entropy(a[0], a[1], {a[2], a.integer(3), reduction(a), a.real(4)});
  };
  ops["cross_entropy/soft"] = [](const Args& a) {
    return cross_entropy(a[0], a[1],
                         {.weight = a[2], .reduction = reduction(a), .label_smoothing = a.real(3)});
  };
  ops["cosine_embedding_loss"] = [](const Args& a) {
    return cosine_embedding_loss(a[0], a[1], a[2], {a.real(3), reduction(a)});
  };
  ops["triplet_margin_loss"] = [](const Args& a) {
    return triplet_margin_loss(a[0], a[1], a[2],
                               {a.real(3), a.real(4), a.real(5), a.flag(6), reduction(a)});
  };
  ops["ctc_loss"] = [](const Args& a) { return ctc(a, true); };
  ops["ctc_loss/infinite"] = [](const Args& a) { return ctc(a, false); };
});

}  // namespace
}  // namespace spool::test
