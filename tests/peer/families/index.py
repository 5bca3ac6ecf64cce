"""The ops that create, rearrange, pick and sort elements."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from draw import Draw, Values
from family import COMPLEX, FLOATS, MODERATE, PLAIN, REALS, Compare, Op

Arguments = Callable[[Draw], list[Any]]
EVERY_KIND = (torch.float32, torch.float16, torch.int64, torch.bool, *COMPLEX)
PAD_MODES = ("constant", "reflect", "replicate", "circular")


def moves(name: str, function: Callable[..., Any], arguments: Arguments) -> Op:
    return Op(name, function, arguments, EVERY_KIND, [Values.SPECIAL], Compare.EXACT)


def along_axis(more: Callable[[Draw, torch.Tensor, int], list[Any]]) -> Arguments:
    """A tensor, one of its axes, and what `more` draws for them."""

    def arguments(d: Draw) -> list[Any]:
        x = d.tensor(d.shape(1, 4, empty=True))
        axis = d.axis(x)
        return [x, axis, *more(d, x, axis)]

    return arguments


def rows(d: Draw, x: torch.Tensor, axis: int) -> list[Any]:
    return [d.indices([d.size(0, 20)], 0, x.shape[axis])]


def rows_and_source(d: Draw, x: torch.Tensor, axis: int) -> list[Any]:
    (index,) = rows(d, x, axis)
    return [index, d.tensor(x.index_select(axis, index).shape)]


def places(d: Draw, x: torch.Tensor, axis: int) -> list[Any]:
    shape = [d.choice(size, d.integer(min(size, 1), size)) for size in x.shape]
    shape[axis] = d.size(1, 9)
    return [d.indices(shape, 0, x.shape[axis])]


def places_and_source(d: Draw, x: torch.Tensor, axis: int) -> list[Any]:
    (index,) = places(d, x, axis)
    return [index, d.tensor(index.shape)]


def distinct_places_and_source(d: Draw, x: torch.Tensor, axis: int) -> list[Any]:
    """PyTorch gives a gradient also to values that a duplicate has overwritten."""
    order = d.indices(x.shape, 0, 99).argsort(dim=axis, stable=True)
    index = order.narrow(axis, 0, d.integer(0, x.shape[axis]))
    return [index, d.tensor(index.shape)]


def with_nonempty_axes(arguments: Arguments) -> Arguments:
    """Draws again when there is no index to choose from."""

    def retried(d: Draw) -> list[Any]:
        while True:
            try:
                return arguments(d)
            except ValueError:
                continue

    return retried


def padding(d: Draw) -> list[Any]:
    x, mode = d.tensor(d.shape(3, 4)), d.integer(0, 3)
    least = -1 if mode < 3 and min(x.shape) > 2 else 0  # PyTorch mishandles empty results.
    sizes = d.integers(least, 3 if d.large else 1, 2 * (x.dim() - d.integer(1, 2)))
    return [x, sizes, mode, d.choice(0, 1) if mode == 0 else 0]


def matrices(d: Draw) -> list[Any]:
    return [d.tensor(d.shape(2, 4, empty=True)), d.integer(-3, 3)]


def images(d: Draw, channels: int, side: int) -> list[Any]:
    sizes = [d.size(1, 4 if d.large else 1) for _ in range(4)]
    return [d.tensor([sizes[0], sizes[1] * channels, sizes[2] * side, sizes[3] * side]), 2]


def subscripts(d: Draw) -> list[Any]:
    """After the tensor, a value and then each subscript: a list is a slice, text an ellipsis."""
    x = d.tensor(d.shape(2, 4), grad=False)
    items: list[Any] = []
    for size in x.shape[: d.integer(1, x.dim())]:
        index = d.indices(d.choice([3], [3], [2, 1], [1]), -size, size).int()
        bounds = [*d.integers(-size - 1, size + 1, 2), d.choice(1, 2, -1)]
        whole, position = [0, size, 1], d.integer(-size, size - 1)
        items += [None] * d.choice(0, 0, 0, 1)
        items.append(d.choice(index, index, d.mask([size]), position, bounds, whole, whole, "..."))
    return [x, d.tensor([], grad=False), *items]


def numpy_key(items: tuple[Any, ...]) -> tuple[Any, ...]:
    def key(item: Any) -> Any:
        if isinstance(item, torch.Tensor):
            return item.numpy()
        return slice(*item) if isinstance(item, list) else ... if item == "..." else item

    return tuple(key(item) for item in items)


def read_and_add(x: torch.Tensor, value: torch.Tensor, *items: Any) -> list[Any]:
    written = x.numpy().copy()
    written[numpy_key(items)] += value.numpy()
    return [np.array(x.numpy()[numpy_key(items)]), written]


def printed(x: torch.Tensor) -> torch.Tensor:
    return torch.tensor(list(str(x.numpy()).encode()), dtype=torch.uint8)


def topk(x: torch.Tensor, axis: int, k: int, largest: bool) -> list[torch.Tensor]:
    """By sorting, because torch.topk leaves the order of ties open."""
    return [y.narrow(axis, 0, k) for y in x.sort(dim=axis, descending=largest, stable=True)]


def picks(name: str, function: Callable[..., Any], more: Any) -> Op:
    return moves(name, function, with_nonempty_axes(along_axis(more)))


def adds(name: str, function: Callable[..., Any], more: Any) -> Op:
    return Op(name, function, with_nonempty_axes(along_axis(more)), EVERY_KIND, MODERATE)


OPS = [
    picks("index_select", torch.index_select, rows),
    picks("gather", torch.gather, places),
    picks("scatter", torch.scatter, distinct_places_and_source),
    adds("scatter_add", torch.scatter_add, places_and_source),
    adds("index_add", torch.index_add, rows_and_source),
    moves(
        "masked_fill",
        torch.masked_fill,
        lambda d: [x := d.tensor(), d.mask(d.broadcastable(x.shape)), 1],
    ),
    Op("nonzero", torch.nonzero, dtypes=EVERY_KIND, values=[Values.TIES, Values.SPECIAL]),
    Op(
        "sort",
        lambda x, axis, descending: x.sort(dim=axis, descending=descending, stable=True),
        along_axis(lambda d, x, axis: [d.flag()]),
        REALS,
        compare=Compare.EXACT,
    ),
    Op(
        "topk",
        topk,
        along_axis(lambda d, x, axis: [d.integer(0, x.shape[axis]), d.flag()]),
        REALS,
        compare=Compare.EXACT,
    ),
    Op("operator[]", read_and_add, subscripts, [torch.float32] * 12, PLAIN, Compare.EXACT, ()),
    moves("flip", torch.flip, lambda d: [x := d.tensor(d.shape(1, 4)), d.axes(x)]),
    picks("roll", lambda x, axis, n: x.roll(n, axis), lambda d, x, axis: [d.integer(-9, 9)]),
    moves("tile", torch.tile, lambda d: [d.tensor(), d.integers(0, 2, d.integer(1, 3))]),
    picks(
        "repeat_interleave",
        lambda x, axis, counts: x.repeat_interleave(counts, axis),
        lambda d, x, axis: [d.indices([d.choice(1, x.shape[axis])], 0, 4)],
    ),
    picks("chunk", lambda x, axis, n: x.chunk(n, axis), lambda d, x, axis: [d.integer(1, 5)]),
    moves("pad", lambda x, sizes, mode, value: F.pad(x, sizes, PAD_MODES[mode], value), padding),
    moves("tril", torch.tril, matrices),
    moves("triu", torch.triu, matrices),
    moves("diagonal", lambda x, offset: x.diagonal(offset, -1, 0), matrices),
    moves("depth_to_space", F.pixel_shuffle, lambda d: images(d, 4, 1)),
    moves("space_to_depth", F.pixel_unshuffle, lambda d: images(d, 1, 2)),
    Op("one_hot", F.one_hot, lambda d: [d.indices(d.shape(), 0, 4), d.choice(-1, 5)], FLOATS[:1]),
    Op("linspace", torch.linspace, lambda d: [d.real(-9, 9), d.real(-9, 9), d.size(0)], FLOATS[:1]),
    Op("operator<<", printed, lambda d: [d.tensor(grad=False)], (torch.float64, *EVERY_KIND)),
]
