"""Runs a family's ops in PyTorch, and encodes the cases as results.cpp reads them."""

import enum
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from draw import Draw, Values

SINGLE_AND_DOUBLE = (torch.float32, torch.float64)
FLOATS = (*SINGLE_AND_DOUBLE, torch.bfloat16, torch.float16)
INTEGERS = (torch.int64, torch.int32, torch.uint8)
NUMBERS = (*FLOATS, *INTEGERS)
REALS = (*NUMBERS, torch.bool)
COMPLEX = (torch.complex64,)

ALL_VALUES = tuple(Values)
FINITE = (Values.PLAIN, Values.TIES, Values.EXTREME, Values.OFFSET)
MODERATE = (Values.PLAIN, Values.TIES, Values.OFFSET)
PLAIN = (Values.PLAIN,)


class Compare(enum.Enum):
    """How close an output must be. Integers and bools must always be equal."""

    EXACT = enum.auto()  # For ops that only move or pick elements.
    EACH = enum.auto()  # Relative to each element: for elementwise ops.
    WHOLE = enum.auto()  # Relative to the largest element, or to one: for ops that add up.


@dataclass
class Op:
    """One line of a family."""

    name: str  # The public function, then "/variant" if it has several lines.
    function: Callable[..., Any]  # Gives a tensor, a NumPy array or a sequence of them.
    arguments: Callable[[Draw], Sequence[Any]] = lambda d: [d.tensor()]
    dtypes: Sequence[torch.dtype] = FLOATS
    values: Sequence[Values] = ALL_VALUES
    compare: Compare = Compare.WHOLE
    gradients: Sequence[Values] = ALL_VALUES  # The kinds of values whose gradients are compared.
    signed_zeros: bool = True  # Whether EXACT and EACH tell 0 from -0 in outputs.
    slack: float = 1  # Multiplies the tolerance.


def encode_cases(op: Op, seed: int, rounds: int, large: bool) -> bytes:
    """A round has a case for each dtype and each kind of values; a large one, for each pair."""
    if large:
        pairs = [(dtype, values) for dtype in op.dtypes for values in op.values]
    else:
        pairs = [(op.dtypes[0], values) for values in op.values]
        pairs += [(t, op.values[i % len(op.values)]) for i, t in enumerate(op.dtypes[1:])]
    return b"".join(
        _valid_case(op, Draw(f"{seed} {op.name} {i}", dtype, values, large))
        for i, (dtype, values) in enumerate(pairs * rounds)
    )


def _valid_case(op: Op, draw: Draw) -> bytes:
    """Draws again while PyTorch refuses the arguments, as for a kernel larger than its input."""
    for _ in range(100):
        arguments = op.arguments(draw)
        try:
            return _case(op, draw, arguments)
        except (RuntimeError, ValueError, IndexError) as error:
            refusal = error
    raise RuntimeError(f"PyTorch refuses {op.name} on {draw.dtype}") from refusal


def _case(op: Op, draw: Draw, arguments: Sequence[Any]) -> bytes:
    with_gradients = draw.values in op.gradients
    inputs = [_copy(a, with_gradients, widen=False) for a in arguments]
    outputs = _outputs(op, inputs)
    upstream = [draw.upstream(y) if y.requires_grad else None for y in outputs]
    gradients = _gradients(outputs, upstream, inputs)

    wide_inputs = [_copy(a, with_gradients, widen=True) for a in arguments]
    wide_outputs = _outputs(op, wide_inputs)
    wide_gradients = _gradients(wide_outputs, upstream, wide_inputs)

    parts = [_text(op.name), _text(draw.values.value), bytes([len(inputs), len(outputs)])]
    for y, wide, gradient in zip(outputs, wide_outputs, upstream, strict=True):
        parts += [_expected(op, y, wide, is_gradient=False), _tensor(gradient)]
    for argument, gradient, wide in zip(arguments, gradients, wide_gradients, strict=True):
        parts += [_tensor(argument), _expected(op, gradient, wide, is_gradient=True)]
    return b"".join(parts)


def _widened(x: torch.Tensor) -> torch.Tensor:
    is_whole = not (x.is_floating_point() or x.is_complex())
    return x if is_whole else x.to(torch.promote_types(x.dtype, torch.float64))


def _copy(argument: Any, with_gradient: bool, widen: bool) -> Any:
    if not isinstance(argument, torch.Tensor):
        return argument
    copy = argument.detach().clone()
    return (_widened(copy) if widen else copy).requires_grad_(
        with_gradient and argument.requires_grad
    )


def _outputs(op: Op, inputs: Sequence[Any]) -> list[torch.Tensor]:
    result = op.function(*inputs)
    results = result if isinstance(result, (tuple, list)) else [result]
    return [y if isinstance(y, torch.Tensor) else torch.tensor(y.copy()) for y in results]


def _gradients(
    outputs: Sequence[torch.Tensor], upstream: Sequence[torch.Tensor | None], inputs: Sequence[Any]
) -> list[torch.Tensor | None]:
    """One for each input; None where there is nothing to compare."""
    pairs = [(y, g.to(y.dtype)) for y, g in zip(outputs, upstream, strict=True) if g is not None]
    if pairs:
        torch.autograd.backward(*zip(*pairs, strict=True))
    return [getattr(x, "grad", None) for x in inputs]


def _expected(op: Op, x: Any, wide: Any, is_gradient: bool) -> bytes:
    """`x` and its bound: an element may be off by tolerance * (its magnitude + scale)."""
    tolerance = scale = 0.0
    inexact = x is not None and (x.is_floating_point() or x.is_complex()) and x.numel() > 0
    if inexact and (is_gradient or op.compare != Compare.EXACT):
        info = torch.finfo(x.dtype)
        tolerance = op.slack * info.eps * {16: 2, 32: 32, 64: 512}[info.bits]
        magnitudes = _widened(x.detach()).abs().nan_to_num(0, 0)
        if op.compare == Compare.EACH:
            scale = 1 if is_gradient else info.tiny / tolerance
        else:
            scale = max(1, magnitudes.max().item())
        # Where PyTorch itself is far from its float64 result, the problem is ill-conditioned.
        if wide is not None and wide.shape == x.shape:
            own_error = ((x - wide).abs() / (magnitudes + scale)).nan_to_num(0, 0)
            tolerance += min(4 * own_error.max().item(), 0.1)
    signed_zeros = op.signed_zeros and not is_gradient and op.compare != Compare.WHOLE
    return _tensor(x) + struct.pack("<dd?", tolerance, scale, signed_zeros)


def _text(text: str) -> bytes:
    return bytes([len(text.encode())]) + text.encode()


def _tensor(value: Any) -> bytes:
    """Settings travel as tensors too: numbers as scalars, lists and strings as vectors."""
    if value is None:
        return _text("")
    if isinstance(value, str):
        value = torch.tensor(list(value.encode()), dtype=torch.uint8)
    elif not isinstance(value, torch.Tensor):
        is_real = torch.tensor(value).is_floating_point()
        value = torch.tensor(value, dtype=torch.float64 if is_real else None)
    dense = torch.empty(value.numel(), dtype=value.dtype).copy_(value.detach().reshape(-1))
    header = struct.pack(f"<B{value.dim()}i", value.dim(), *value.shape)
    data = dense.view(torch.uint8).numpy().tobytes() if value.numel() else b""
    return _text(str(value.dtype).removeprefix("torch.")) + header + data
