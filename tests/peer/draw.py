"""Random shapes and hard values."""

import enum
import math
import random
from collections.abc import Sequence
from typing import TypeVar

import torch

T = TypeVar("T")


class Values(enum.Enum):
    """What a case's tensors hold."""

    PLAIN = "plain values"
    TIES = "ties and signed zeros"
    SPECIAL = "NaN and infinities"
    EXTREME = "huge and tiny magnitudes"
    OFFSET = "a large offset"


class Draw:
    """Draws the arguments of one case, which has one dtype and one kind of values."""

    def __init__(self, seed: str, dtype: torch.dtype, values: Values, large: bool):
        self.dtype = dtype
        self.values = values
        self.large = large
        self.random = random.Random(seed)

    def choice(self, *options: T) -> T:
        return self.random.choice(options)

    def flag(self) -> bool:
        return self.choice(False, True)

    def maybe(self, value: T) -> T | None:
        return value if self.flag() else None

    def integer(self, low: int, high: int) -> int:
        """In [low, high]."""
        return self.random.randint(low, high)

    def integers(self, low: int, high: int, count: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def real(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def size(self, low: int = 1, high: int = 70) -> int:
        """The size of an axis. Only the large set comes near `high`."""
        spread = self.choice(3, 9, high) if self.large else 2
        return self.integer(low, min(high, low + spread))

    def shape(self, min_rank: int = 0, max_rank: int = 4, empty: bool = False) -> list[int]:
        """A shape of bounded size; with `empty`, now and then one without elements."""
        rank = self.integer(min_rank, max_rank)
        if not self.large:  # So few cases cannot spare any for scalars.
            rank = min(max(rank, 1), max_rank)
        shape = [self.size(1 if self.large else 2) for _ in range(rank)]
        while math.prod(shape) > (4000 if self.large else 12):
            shape[shape.index(max(shape))] -= 1
        if empty and shape and self.large and self.integer(0, 15) == 0:
            shape[self.integer(0, rank - 1)] = 0
        return shape

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        """`shape` itself, or one that broadcasts to it."""
        if self.flag():
            return list(shape)
        return [self.choice(1, n, n) for n in shape[self.integer(0, len(shape)) :]]

    def axis(self, x: torch.Tensor) -> int:
        """One of `x`'s axes, counted from either end."""
        return self.integer(-x.dim(), x.dim() - 1)

    def axes(self, x: torch.Tensor) -> list[int]:
        """At least one of `x`'s axes, all different, in any order."""
        axes = self.random.sample(range(x.dim()), self.integer(1, x.dim()))
        return [axis - self.choice(0, x.dim()) for axis in axes]

    def tensor(
        self,
        shape: Sequence[int] | None = None,
        low: float = -3,
        high: float = 3,
        *,
        dtype: torch.dtype | None = None,
        values: Values | None = None,
        grad: bool = True,
    ) -> torch.Tensor:
        """Plain values in [low, high], with the case's hard ones mixed in.

        The default shape is any, scalars and empty ones included.
        """
        shape = self.shape(empty=True) if shape is None else shape
        dtype, values = dtype or self.dtype, values or self.values
        if dtype.is_complex:
            parts = (self._reals(shape, low, high, torch.float32, values) for _ in range(2))
            return torch.complex(*parts).requires_grad_(grad)
        if dtype.is_floating_point:
            return self._reals(shape, low, high, dtype, values).requires_grad_(grad)
        if dtype == torch.bool:
            return self.mask(shape)
        info = torch.iinfo(dtype)
        numbers = self.integers(max(math.ceil(low), info.min), math.floor(high), math.prod(shape))
        if values in (Values.SPECIAL, Values.EXTREME):
            ends = (info.min, info.min + 1, info.max - 1, info.max)
            numbers = [self.choice(n, self.choice(*ends)) for n in numbers]
        return torch.tensor(numbers, dtype=dtype).reshape(shape)

    def plain(
        self, shape: Sequence[int], low: float = -3, high: float = 3, grad: bool = True
    ) -> torch.Tensor:
        """Values in [low, high] whatever the case's kind is, as for a weight."""
        return self.tensor(shape, low, high, values=Values.PLAIN, grad=grad)

    def operands(self, count: int = 2, low: float = -3, high: float = 3) -> list[torch.Tensor]:
        """Tensors that broadcast together."""
        shape = self.shape(empty=True)
        return [self.tensor(self.broadcastable(shape), low, high) for _ in range(count)]

    def indices(self, shape: Sequence[int], low: int, high: int) -> torch.Tensor:
        """int64 in [low, high)."""
        numbers = self.integers(low, high - 1, math.prod(shape))
        return torch.tensor(numbers, dtype=torch.int64).reshape(shape)

    def mask(self, shape: Sequence[int]) -> torch.Tensor:
        return self.indices(shape, 0, 2).bool()

    def upstream(self, output: torch.Tensor) -> torch.Tensor:
        """A gradient for `output`, in quarters, which every dtype holds exactly."""
        real, imaginary = (self.indices(output.shape, -4, 5) / 4 for _ in range(2))
        return (real + 1j * imaginary if output.is_complex() else real).to(output.dtype)

    def _reals(
        self, shape: Sequence[int], low: float, high: float, dtype: torch.dtype, values: Values
    ) -> torch.Tensor:
        count = math.prod(shape)
        # Short mantissas compress well.
        steps = 2**52 if self.large else 64
        numbers = [round(self.real(low, high) * steps) / steps for _ in range(count)]
        numbers = [min(max(n, low), high) for n in numbers]
        if values == Values.TIES:
            halves = (
                self.choice(1, -1) * self.choice(0.0, 0.0, 0.5, 1.0, 1.5, 2.5) for _ in numbers
            )
            numbers = [h if low <= h <= high else low for h in halves]
        elif values == Values.OFFSET:
            numbers = [n + (1024 if dtype.itemsize > 2 else 16) for n in numbers]
        elif values != Values.PLAIN:
            # Sometimes only a few, so that a reduction is not all NaN.
            most = self.choice(min(count, 3), count) if self.large else count
            for i in self.random.sample(range(count), (most + 1) // 2):
                numbers[i] = self._hard(numbers[i], dtype, values)
        return torch.tensor(numbers, dtype=torch.float64).to(dtype).reshape(shape)

    def _hard(self, plain: float, dtype: torch.dtype, values: Values) -> float:
        if values == Values.SPECIAL:
            return self.choice(math.nan, math.inf, -math.inf, 0.0, -0.0)
        # Room is left for sums, which would overflow or not depending on their order.
        reach = int(math.log2(torch.finfo(dtype).max) * 0.8)
        exponent = self.choice(self.integer(3, 9), self.integer(3, reach))
        return plain * 2.0 ** (self.choice(1, -1) * exponent)
