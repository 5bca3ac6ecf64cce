"""Ops that are made of others. Those that PyTorch lacks face an expression of ones that it has."""

from typing import Any

import torch
import torch.nn.functional as F
from draw import Draw
from family import FINITE, MODERATE, REALS, SINGLE_AND_DOUBLE, Compare, Op


def op(name: str, function: Any, arguments: Any, **options: Any) -> Op:
    return Op(name, function, arguments, SINGLE_AND_DOUBLE, **options)


def maps(d: Draw, rank: int = 2) -> torch.Tensor:
    return d.tensor(
        [
            d.size(1, 2),
            d.size(1, 20 if d.large else 1),
            *(d.size(2, 7 if d.large else 3) for _ in range(rank)),
        ]
    )


def coordinates(d: Draw, shape: list[int]) -> torch.Tensor:
    count = d.size()
    return torch.stack([d.indices([count], 0, size) for size in shape], 1)


def scattered(d: Draw) -> list[Any]:
    shape = d.shape(1, 3)
    k = d.integer(1, len(shape))
    indices = coordinates(d, shape[:k])
    return [indices, d.tensor([len(indices), *shape[k:]]), shape]


def scatter_nd(indices: torch.Tensor, updates: torch.Tensor, shape: list[int]) -> torch.Tensor:
    return updates.new_zeros(shape).index_put(tuple(indices.T), updates, accumulate=True)


def sparse(d: Draw) -> list[Any]:
    indices = coordinates(d, shape := d.shape(1, 3)).unique(dim=0)
    return [indices, d.tensor([len(indices)]), shape]


def sparse_to_dense(indices: torch.Tensor, values: torch.Tensor, shape: list[int]) -> torch.Tensor:
    return values.new_full(shape, 5).index_put(tuple(indices.T), values)


def segment_sum(x: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    return x.new_zeros(3, *x.shape[1:]).index_add(0, ids[ids >= 0], x[ids >= 0])


def space_to_batch(x: torch.Tensor) -> torch.Tensor:
    padded = F.pad(x, (1, -(x.shape[3] + 1) % 3, 0, x.shape[2] % 2))
    return torch.cat([padded[..., i::2, j::3] for i in range(2) for j in range(3)])


def batch_to_space(x: torch.Tensor) -> torch.Tensor:
    return F.pixel_shuffle(x.unflatten(0, (4, -1)).permute(1, 2, 0, 3, 4), 2).squeeze(2)


def grid_lines(d: Draw) -> list[Any]:
    return [d.choice("ij", "xy"), *(d.tensor([d.size(high=9)]) for _ in range(d.integer(1, 3)))]


def pools(rank: int) -> list[Op]:
    def windows(d: Draw) -> list[Any]:
        return [maps(d, rank), d.integers(1, 2, rank)]

    names = f"max_pool{rank}d", f"adaptive_max_pool{rank}d"
    return [op(name, getattr(F, name), windows, gradients=FINITE) for name in names]


OPS = [
    op("add_n", lambda a, b, c: a + b + c, lambda d: d.operands(3)),
    op("scaled_add", lambda a, b: 0.3 * a + -2 * b, Draw.operands),
    op(
        "lerp",
        torch.lerp,
        lambda d: [d.tensor(s := d.shape()), d.tensor(s), d.tensor(s)],
        values=MODERATE,
    ),
    op(
        "logsigmoid",
        F.logsigmoid,
        lambda d: [d.tensor()],
        compare=Compare.EACH,
        signed_zeros=False,
        gradients=FINITE,
    ),
    *(
        Op(name, getattr(torch, name), dtypes=REALS, compare=Compare.EACH, gradients=MODERATE)
        for name in ("log2", "log10")
    ),
    op("dot", torch.dot, lambda d: [d.tensor(s := d.shape(1, 1)), d.tensor(s)], values=MODERATE),
    op(
        "cosine_similarity",
        F.cosine_similarity,
        lambda d: [x := d.tensor(d.shape(1)), d.tensor(d.broadcastable(x.shape)), d.axis(x)],
        values=MODERATE,
    ),
    op(
        "meshgrid",
        lambda indexing, *vectors: torch.meshgrid(*vectors, indexing=indexing),
        grid_lines,
    ),
    op("pixel_shuffle", F.pixel_shuffle, lambda d: [d.tensor([4, *maps(d).shape[2:]]), 2]),
    op("pixel_unshuffle", F.pixel_unshuffle, lambda d: [d.tensor([d.size(), 2, 4]), 2]),
    op("squared_difference", lambda a, b: (a - b) ** 2, Draw.operands, values=MODERATE),
    op("clipped_relu", lambda x: F.hardtanh(x, 0, 1.5), lambda d: [d.tensor()], gradients=FINITE),
    op(
        "step",
        lambda x: torch.where(x.isnan(), x, torch.where(x > 0, 1, 0.25)),
        lambda d: [d.tensor()],
        gradients=(),
    ),
    op("allclose", lambda a, b: torch.tensor(torch.allclose(a, b, 0.5, 3)), Draw.operands),
    op("argsort", lambda x: x.argsort(stable=True), lambda d: [d.tensor(d.shape(1))]),
    op(
        "gather_nd",
        lambda x, at: x[tuple(at.T)],
        lambda d: [d.tensor(s := d.shape(2)), coordinates(d, s[:2])],
    ),
    op("scatter_nd", scatter_nd, scattered),
    op("sparse_to_dense", sparse_to_dense, sparse, compare=Compare.EXACT),
    op(
        "unsorted_segment_sum",
        segment_sum,
        lambda d: [x := d.tensor(d.shape(1)), d.indices(x.shape[:1], -1, 3)],
    ),
    op("strided_slice", lambda x: x[-1, None, ..., 1::2], lambda d: [d.tensor(d.shape(2))]),
    op("space_to_batch", space_to_batch, lambda d: [maps(d)], compare=Compare.EXACT),
    op("batch_to_space", batch_to_space, lambda d: [d.tensor([4, *maps(d).shape[1:]])]),
    op("global_max_pool", lambda x: x.amax((2, 3)), lambda d: [maps(d)], gradients=FINITE),
    op("global_min_pool", lambda x: x.amin((2, 3)), lambda d: [maps(d)], gradients=FINITE),
    op("global_avg_pool", lambda x: x.mean((2, 3)), lambda d: [maps(d)]),
    op("resize_nearest", F.interpolate, lambda d: [maps(d), [d.choice(1, 2, 4), d.choice(2, 4)]]),
    *(each for rank in (1, 2, 3) for each in pools(rank)),
]
