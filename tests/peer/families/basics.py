"""Creation, views, joins, writes and whole derivatives."""

from typing import Any

import torch
from draw import Draw
from family import FLOATS, MODERATE, PLAIN, REALS, SINGLE_AND_DOUBLE, Compare, Op
from torch.autograd import functional

MIXED = (torch.float32, torch.bfloat16, torch.int64, torch.bool)


def moves(name: str, function: Any, arguments: Any = lambda d: [d.tensor()]) -> Op:
    return Op(name, function, arguments, MIXED, compare=Compare.EXACT)


def makes(name: str, function: Any, arguments: Any) -> Op:
    return Op(name, function, arguments, MIXED[:1], PLAIN, Compare.EXACT, gradients=())


def along(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1))
    return [x, d.axis(x)]


def any_dtype(d: Draw, shape: list[int]) -> torch.Tensor:
    return d.tensor(shape, dtype=d.choice(d.dtype, d.dtype, *REALS))


def pieces(d: Draw) -> list[Any]:
    shape = d.shape(1, 3)
    axis = d.integer(-len(shape), len(shape) - 1)
    sizes = [
        [d.integer(0, 3) if i == axis % len(shape) else n for i, n in enumerate(shape)]
        for _ in "ab"
    ]
    return [axis, d.tensor(shape), *(any_dtype(d, size) for size in sizes)]


def choices(d: Draw) -> list[Any]:
    shape = d.shape(empty=True)
    mask, a, b = (d.broadcastable(shape) for _ in range(3))
    return [d.mask(mask), d.tensor(a), any_dtype(d, b)]


def bounds(d: Draw) -> list[Any]:
    return [*along(d), d.maybe(d.integer(-5, 5)), d.maybe(d.integer(-5, 5)), d.integer(1, 3)]


def written(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1))
    return [x, d.tensor(d.broadcastable(x.shape[1:]))]


def copy(x: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    y = x.clone()
    y[-1].copy_(value)
    return y


def curved(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, -1) * torch.tanh(x)


def point(d: Draw) -> list[Any]:
    shape = [d.size(1, 2), d.size(2, 5 if d.large else 2)]
    return [d.tensor(shape), d.plain(shape)]


def derivative(name: str, function: Any) -> Op:
    return Op(name, function, point, SINGLE_AND_DOUBLE, MODERATE)


OPS = [
    makes("zeros", torch.zeros, lambda d: [d.shape(1)]),
    makes("ones", torch.ones, lambda d: [d.shape(1)]),
    makes("full", torch.full, lambda d: [d.shape(1), d.choice(True, -7, 0.1)]),
    makes("arange", torch.arange, lambda d: [d.integer(-4, 0), d.real(1, 9), d.choice(2, 0.25)]),
    makes("arange/integers", torch.arange, lambda d: [d.integer(0, 9), -3, d.integer(-4, -1)]),
    makes("eye", torch.eye, lambda d: [d.size(), d.size()]),
    moves("zeros_like", torch.zeros_like),
    moves("ones_like", torch.ones_like),
    moves("full_like", torch.full_like, lambda d: [d.tensor(), d.choice(True, 7, 2.7)]),
    moves("clone", torch.clone),
    moves("detach", torch.detach),
    moves("contiguous", torch.Tensor.contiguous),
    Op(
        "cast",
        torch.Tensor.type_as,
        lambda d: [d.tensor(), d.tensor([], dtype=d.choice(*FLOATS, torch.bool))],
        REALS,
    ),
    Op("cast/integers", lambda x: (x.long(), x.int()), values=MODERATE),
    moves("copy", copy, written),
    moves("fill", lambda x, value: x.clone().fill_(value), lambda d: [d.tensor(), d.tensor([])]),
    moves("where", torch.where, choices),
    moves("reshape", torch.reshape, lambda d: [d.tensor(d.shape()), [d.integer(1, 3), -1]]),
    moves("flatten", torch.flatten, lambda d: [x := d.tensor(d.shape(1)), d.axis(x), d.axis(x)]),
    moves("squeeze", torch.squeeze, lambda d: [x := d.tensor([1, *d.shape(), 1]), d.axes(x)]),
    moves("unsqueeze", torch.unsqueeze, along),
    moves(
        "permute",
        torch.permute,
        lambda d: [d.tensor(d.shape(3, 3)), d.random.sample([0, -2, 2], 3)],
    ),
    moves(
        "transpose", torch.transpose, lambda d: [x := d.tensor(d.shape(1)), d.axis(x), d.axis(x)]
    ),
    moves("movedim", torch.movedim, lambda d: [x := d.tensor(d.shape(1)), d.axes(x), d.axes(x)]),
    moves(
        "broadcast_to",
        torch.broadcast_to,
        lambda d: [d.tensor(d.broadcastable(s := d.shape(1))), s],
    ),
    moves("slice", torch.ops.aten.slice, bounds),
    moves("select", torch.select, lambda d: [*along(d), d.integer(-3, 2)]),
    moves("concat", lambda axis, *parts: torch.cat(parts, axis), pieces),
    moves(
        "stack",
        lambda x, axis, y: torch.stack([x, y], axis),
        lambda d: [*(a := along(d)), d.tensor(a[0].shape)],
    ),
    moves(
        "split", lambda x, axis, size: x.split(size, axis), lambda d: [*along(d), d.integer(1, 4)]
    ),
    moves(
        "tensor_split",
        lambda x, axis, at: x.tensor_split(at, axis),
        lambda d: [*along(d), sorted(d.integers(0, 5, 2))],
    ),
    moves("unstack", torch.unbind, along),
    derivative("jacobian", lambda x, _: functional.jacobian(curved, x, create_graph=True)),
    derivative("hessian", lambda x, _: functional.hessian(lambda t: curved(t).sum(), x, True)),
    derivative("jvp", lambda x, v: functional.jvp(curved, x, v, create_graph=True)),
]
