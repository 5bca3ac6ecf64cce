"""The ops that a convolutional classifier is made of."""

from typing import Any

import torch
import torch.nn.functional as F
from draw import Draw, Values
from family import FINITE, MODERATE, SINGLE_AND_DOUBLE, Compare, Op


def matrices(d: Draw) -> list[Any]:
    batch, inner = d.shape(0, 2)[: d.integer(0, 2)], d.size()
    batch = [min(size, 3) for size in batch]
    a = d.choice([inner], *[[*d.broadcastable(batch), d.size(), inner]] * 3)
    b = d.choice([inner], *[[*d.broadcastable(batch), inner, d.size()]] * 3)
    return [d.tensor(a), d.plain(b)]


def dense(d: Draw) -> list[Any]:
    x, outputs = d.tensor(d.shape(1, 3)), d.size()
    return [x, d.plain([outputs, x.shape[-1]]), d.maybe(d.plain([outputs]))]


def images(d: Draw, channels: int | None = None) -> torch.Tensor:
    batch = [d.size(1, 3 if d.large else 1)] if d.integer(0, 3) else []
    return d.tensor([*batch, channels or d.size(1, 20), d.size(2, 14), d.size(2, 14)])


def convolution(d: Draw) -> list[Any]:
    groups = d.choice(1, 1, 1, d.size(2, 20))
    inputs, outputs = (d.size(1, 40 // groups if d.large else 2) for _ in range(2))
    kernel = d.choice([3, 3], d.integers(1, 4 if d.large else 2, 2))
    weight = d.plain([outputs * groups, inputs, *kernel])
    stride, dilation = (d.choice([1, 1], [1, 1], d.integers(1, 3, 2)) for _ in range(2))
    bias, padding = d.maybe(d.plain(weight.shape[:1])), d.integers(0, 2 if d.large else 1, 2)
    return [images(d, inputs * groups), weight, bias, stride, padding, dilation, groups]


def windows(d: Draw) -> list[Any]:
    kernel = d.choice([2, 2], d.integers(1, 4, 2))
    padding = [d.integer(0, size // 2) for size in kernel]
    return [images(d), kernel, d.choice(kernel, d.integers(1, 3, 2)), padding]


def max_windows(d: Draw) -> list[Any]:
    """Dilated windows are left unpadded: PyTorch mishandles one that misses the input."""
    x, kernel, stride, padding = windows(d)
    return [x, kernel, stride, padding, 1 if any(padding) else d.integers(1, 2, 2), d.flag()]


def channels(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(2, 4))
    size = x.shape[1:2]
    statistics = d.plain(size, grad=False), d.plain(size, 0.5, 2, grad=False)
    affine = d.maybe(d.plain(size)), d.maybe(d.plain(size))
    return [x, *statistics, *affine, d.integer(0, 2) > 0, d.real(0, 1), d.choice(1e-5, 0.1)]


def batch_norm(x: torch.Tensor, mean: torch.Tensor, var: torch.Tensor, *rest: Any) -> list[Any]:
    return [F.batch_norm(x, mean, var, *rest), mean, var]


def along_axis(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 4, empty=True))
    return [x, d.axis(x)]


def classes(d: Draw) -> list[Any]:
    logits = d.tensor(d.shape(1, 4))
    axis = min(1, logits.dim() - 1)
    target = d.indices(logits.shape[:axis] + logits.shape[axis + 1 :], 0, logits.shape[axis])
    return [logits, target, d.choice(-100, 0), d.integer(0, 2)]


def cross_entropy(logits: torch.Tensor, target: torch.Tensor, ignored: int, reduction: int) -> Any:
    mode = ("none", "mean", "sum")[reduction]
    return F.cross_entropy(logits, target, ignore_index=ignored, reduction=mode)


OPS = [
    Op("matmul", torch.matmul, matrices),
    Op("linear", F.linear, dense),
    Op("linear/relu", lambda *a: F.linear(*a).relu(), dense, SINGLE_AND_DOUBLE, MODERATE),
    # A fast convolution may turn infinity into NaN.
    Op("conv2d", F.conv2d, convolution, values=FINITE),
    Op("max_pool2d", F.max_pool2d, max_windows, compare=Compare.EXACT, gradients=FINITE),
    Op("avg_pool2d", F.avg_pool2d, lambda d: [*windows(d), d.flag(), d.flag()]),
    Op("adaptive_avg_pool2d", F.adaptive_avg_pool2d, lambda d: [images(d), d.integers(1, 4, 2)]),
    Op("batch_norm", batch_norm, channels, values=MODERATE),
    # Without the running mean, which an infinite input makes NaN here and infinite in PyTorch.
    Op("batch_norm/nan", F.batch_norm, channels, SINGLE_AND_DOUBLE, [Values.SPECIAL], gradients=()),
    Op("softmax", torch.softmax, along_axis),
    Op("log_softmax", torch.log_softmax, along_axis),
    Op("cross_entropy", cross_entropy, classes, gradients=FINITE),
]
