"""The losses."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from draw import Draw, Values
from family import FINITE, MODERATE, PLAIN, SINGLE_AND_DOUBLE, Op
from torch import Tensor

Arguments = Callable[[Draw], list[Any]]
BOUNDED = (Values.PLAIN, Values.TIES)
HALVES = (torch.bfloat16, torch.float16)


def loss(name: str, function: Callable[..., Tensor], arguments: Arguments, **rest: Any) -> Op:
    """Adds the reduction as a last argument. Ours compute 16-bit floats in float32."""

    def run(*args: Any) -> Tensor:
        wide = [a.float() if getattr(a, "dtype", None) in HALVES else a for a in args[:-1]]
        return function(*wide, reduction=("none", "mean", "sum")[args[-1]]).to(args[0].dtype)

    return Op(name, run, lambda d: [*arguments(d), d.integer(0, 2)], **rest)


def pair(d: Draw) -> list[Any]:
    x = d.tensor()
    return [x, d.tensor(x.shape)]


def weights(d: Draw, x: Tensor) -> Tensor | None:
    return d.maybe(d.plain(d.broadcastable(x.shape), 0.25, 2, grad=False))


def probabilities(d: Draw) -> list[Any]:
    """At inputs of 0 and 1, PyTorch's gradient for the target is infinite, though the loss is not."""
    x = d.tensor(None, 0, 1)
    return [x, d.plain(x.shape, 0, 1, grad=bool((x % 1).all())), weights(d, x)]


def logits(d: Draw) -> list[Any]:
    x = d.tensor()
    return [x, d.plain(x.shape, 0, 1), weights(d, x), weights(d, x)]


def distributions(d: Draw) -> list[Any]:
    """At a target of zero, PyTorch's gradient for the target is NaN."""
    x, log_target = d.tensor(), d.flag()
    target = d.plain(x.shape, -3, 0) if log_target else d.plain(x.shape, 0, 1, grad=False)
    return [x, target, log_target]


def signs(d: Draw, shape: Any) -> Tensor:
    return d.indices(shape, 0, 2) * 2 - 1


def signed(d: Draw) -> list[Any]:
    x = d.tensor()
    return [x, signs(d, x.shape), d.choice(1.0, 0.5, 2.0)]


def class_weights(d: Draw, x: Tensor) -> Tensor | None:
    size = x.shape[min(1, x.dim() - 1)]
    return d.plain([size], 0.25, 2, grad=False) if d.integer(0, 3) else None


def classes(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 4))
    axis = min(1, x.dim() - 1)
    target = d.indices(x.shape[:axis] + x.shape[axis + 1 :], 0, x.shape[axis])
    return [x, target, class_weights(d, x), d.choice(-100, 0)]


def soft_classes(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 4))
    return [x, d.plain(x.shape, 0, 1), class_weights(d, x), d.choice(0.0, 0.25)]


def cosines(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 2))
    return [x, d.plain(x.shape), signs(d, x.shape[:-1]), d.real(-0.9, 0.5)]


def triplets(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 3))
    settings = d.real(0.5, 4), d.choice(1.0, 2.0, 2.0, 3.0), d.choice(1e-6, 1e-3), d.flag()
    return [x, d.plain(x.shape), d.plain(x.shape), *settings]


def transcripts(d: Draw) -> list[Any]:
    frames, samples, count = d.size(3), d.size(1, 6), d.size(2, 12)
    blank, longest = d.integer(0, count - 1), d.size(1, frames // 2 + 1)
    padded = (d.indices([samples, longest], 1, count) + blank) % count
    lengths = d.indices([samples], 0, longest + 1)
    joined = torch.cat([row[:length] for row, length in zip(padded, lengths, strict=True)])
    input_lengths = d.indices([samples], frames // 2, frames + 1)
    x = d.tensor([frames, samples, count])
    return [x, d.choice(padded, joined), input_lengths, lengths, blank]


def ctc(x: Tensor, *rest: Any, reduction: str, zero_infinity: bool = True) -> Tensor:
    """From logits: PyTorch's gradient is right only once it has passed through log_softmax."""
    return F.ctc_loss(x.log_softmax(-1), *rest, reduction, zero_infinity)


def bce_with_logits(x: Tensor, y: Tensor, weight: Any, pos: Any, reduction: str) -> Tensor:
    return F.binary_cross_entropy_with_logits(x, y, weight, reduction=reduction, pos_weight=pos)


def cross_entropy(x: Tensor, y: Tensor, w: Any, ignored: int, smooth: float, reduction: str) -> Any:
    return F.cross_entropy(x, y, w, None, ignored, None, reduction, smooth)


def hinge(x: Tensor, y: Tensor, margin: float, reduction: str) -> Tensor:
    return F.margin_ranking_loss(x, torch.zeros_like(x), y, margin, reduction=reduction)


OPS = [
    loss("mse_loss", F.mse_loss, pair, gradients=FINITE),
    loss("l1_loss", F.l1_loss, pair, gradients=FINITE),
    loss(
        "huber_loss",
        lambda x, y, delta, **k: F.huber_loss(x, y, delta=delta, **k),
        lambda d: [*pair(d), d.choice(1.0, 0.5, 2.5)],
    ),
    loss(
        "smooth_l1_loss",
        lambda x, y, beta, **k: F.smooth_l1_loss(x, y, beta=beta, **k),
        lambda d: [*pair(d), d.choice(1.0, 0.0, 2.5)],
    ),
    loss("binary_cross_entropy", F.binary_cross_entropy, probabilities, values=BOUNDED),
    loss("binary_cross_entropy_with_logits", bce_with_logits, logits, values=FINITE),
    loss(
        "kl_div",
        lambda x, y, log, **k: F.kl_div(x, y, log_target=log, **k),
        distributions,
        gradients=FINITE,
    ),
    Op(
        "kl_div/batchmean",
        lambda x, y, log: F.kl_div(x, y, None, None, "batchmean", log),
        distributions,
        SINGLE_AND_DOUBLE,
        PLAIN,
    ),
    loss("hinge_loss", hinge, signed, gradients=FINITE),
    loss("hinge_embedding_loss", F.hinge_embedding_loss, signed, gradients=FINITE),
    loss("nll_loss", lambda x, y, w, i, **k: F.nll_loss(x, y, w, ignore_index=i, **k), classes),
    loss(
        "cross_entropy",
        cross_entropy,
        lambda d: [*classes(d), d.choice(0.0, 0.1, 0.1, 1.0)],
        values=FINITE,
    ),
    loss(
        "cross_entropy/soft",
        lambda x, y, w, smooth, **k: cross_entropy(x, y, w, -100, smooth, **k),
        soft_classes,
        gradients=FINITE,
    ),
    loss("cosine_embedding_loss", F.cosine_embedding_loss, cosines, values=MODERATE),
    loss("triplet_margin_loss", F.triplet_margin_loss, triplets, values=BOUNDED),
    loss("ctc_loss", ctc, transcripts, dtypes=SINGLE_AND_DOUBLE, values=MODERATE),
    loss(
        "ctc_loss/infinite",
        lambda *a, **k: ctc(*a, **k, zero_infinity=False),
        transcripts,
        dtypes=SINGLE_AND_DOUBLE,
        gradients=(),
    ),
]
