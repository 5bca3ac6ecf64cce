"""Convolution, pooling and resizing over one to three axes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from draw import Draw, Values
from family import FINITE, MODERATE, PLAIN, SINGLE_AND_DOUBLE, Compare, Op

SINGLE = (torch.float32,)
PICKED = (Values.TIES, Values.SPECIAL)


def images(d: Draw, rank: int, channels: int | None = None, batched: bool = False) -> torch.Tensor:
    batch = [d.size(1, 3 if d.large else 1)] if batched or d.integer(0, 3) else []
    pixels = [d.size(2, (60, 14, 6)[rank - 1]) for _ in range(rank)]
    return d.tensor([*batch, channels or d.size(1, 20 if d.large else 2), *pixels])


def convolution(rank: int, transposed: bool, d: Draw) -> list[Any]:
    groups = d.choice(1, 1, 1, d.size(2, 20 if d.large else 2))
    inputs, outputs = (d.size(1, 30 // groups if d.large else 2) for _ in range(2))
    kernel = d.integers(1, 4 if d.large else 2, rank)
    kernel = d.choice(kernel, [3] * rank) if d.large else kernel
    channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    stride, dilation = (d.choice([1] * rank, d.integers(1, 2 + d.large, rank)) for _ in range(2))
    bias, padding = d.maybe(d.plain([outputs * groups])), d.integers(0, 1 + d.large, rank)
    common = [images(d, rank, inputs * groups), d.plain(channels + kernel), bias, stride, padding]
    if not transposed:
        return [*common, dilation, groups]
    return [*common, [d.integer(0, step - 1) for step in stride], groups, dilation]


def windows(rank: int, d: Draw) -> list[Any]:
    kernel = d.integers(1, 4, rank)
    padding = [d.integer(0, size // 2) for size in kernel]
    return [images(d, rank), kernel, d.choice(kernel, d.integers(1, 3, rank)), padding]


def max_windows(rank: int, d: Draw) -> list[Any]:
    """Dilated windows are left unpadded: PyTorch mishandles one that misses the input."""
    x, kernel, stride, padding = windows(rank, d)
    return [x, kernel, stride, padding, 1 if any(padding) else d.integers(1, 2, rank), d.flag()]


def average_windows(rank: int, d: Draw) -> list[Any]:
    return [*windows(rank, d), d.flag(), d.flag(), *([d.maybe(3)] if rank > 1 else [])]


def sized(rank: int, d: Draw) -> list[Any]:
    return [images(d, rank), d.integers(1, 7 if d.large else 3, rank)]


def negated(pool: Callable[..., torch.Tensor], x: torch.Tensor, *settings: Any) -> torch.Tensor:
    return -pool(-x, *settings)


def of_rank(rank: int) -> list[Op]:
    def line(name: str, arguments: Callable[[int, Draw], Any], **options: Any) -> Op:
        name = name.format(f"{rank}d")
        return Op(name, getattr(F, name), partial(arguments, rank), **options)

    summed = {"dtypes": SINGLE_AND_DOUBLE, "values": PLAIN}
    picked = {"dtypes": SINGLE, "values": PICKED, "compare": Compare.EXACT, "gradients": FINITE}
    minimum = partial(negated, getattr(F, f"max_pool{rank}d"))
    return [
        line("conv{}", lambda rank, d: convolution(rank, False, d), **summed),
        line("conv_transpose{}", lambda rank, d: convolution(rank, True, d), **summed),
        line("avg_pool{}", average_windows, **summed),
        line("adaptive_avg_pool{}", sized, **summed),
        line("max_pool{}_with_indices", max_windows, **picked),
        line("adaptive_max_pool{}_with_indices", sized, **picked),
        Op(f"min_pool{rank}d", minimum, partial(max_windows, rank), SINGLE, MODERATE[:2]),
    ]


def stretched(d: Draw) -> list[Any]:
    """Nearest modes get factors that floats hold exactly, as PyTorch rounds its positions."""
    rank, mode = d.integer(1, 3), d.integer(0, 2)
    x = images(d, rank, batched=True)
    if mode == 2 and d.flag():
        return [x, [d.size(1, 17) for _ in range(rank)], None, mode, d.flag()]
    factors = [d.choice(0.5, 2.0, d.choice(0.25, 4.0) if d.large else 1.0) for _ in range(rank)]
    if mode == 2:
        factors = [d.choice(factor, 1.7, 0.8) for factor in factors]
    return [x, None, factors, mode, mode == 2 and d.flag()]


def interpolate(x: torch.Tensor, size: Any, factors: Any, mode: int, corners: bool) -> torch.Tensor:
    name = ("nearest", "nearest-exact", ("linear", "bilinear", "trilinear")[x.dim() - 3])[mode]
    return F.interpolate(x, size, factors, name, corners if mode == 2 else None)


OPS = [
    *(op for rank in (1, 2, 3) for op in of_rank(rank)),
    Op("interpolate", interpolate, stretched, SINGLE_AND_DOUBLE, MODERATE),
    Op(
        "resize_bilinear",
        lambda x, size, corners: F.interpolate(x, size, None, "bilinear", corners),
        lambda d: [images(d, 2, batched=True), [d.size(), d.size()], d.flag()],
        values=MODERATE,
    ),
]
