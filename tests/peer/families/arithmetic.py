"""Elementwise functions, activations, reductions and complex arithmetic."""

import math
from collections.abc import Callable
from typing import Any

import torch
from draw import Draw
from family import COMPLEX, FINITE, FLOATS, MODERATE, NUMBERS, PLAIN, REALS, Compare, Op
from torch.nn import functional

Arguments = Callable[[Draw], list[Any]]


def each(name: str, function: Callable[..., Any], *more: Any, **options: Any) -> Op:
    return Op(name, function, *more, compare=Compare.EACH, **options)


def with_reals(*ranges: tuple[float, float]) -> Arguments:
    return lambda d: [d.tensor(), *(d.integer(int(4 * a), int(4 * b)) / 4 for a, b in ranges)]


def over_axes(d: Draw) -> list[Any]:
    return [x := d.tensor(d.shape(1)), d.axes(x), d.flag()]


def along_axis(d: Draw) -> list[Any]:
    return [x := d.tensor(d.shape(1)), d.axis(x)]


def channel_slopes(d: Draw) -> list[Any]:
    return [x := d.tensor(d.shape(2)), d.plain([d.choice(1, x.shape[1])])]


EXACT = "neg abs sign floor ceil round square isnan isinf isfinite logical_not"
SMOOTH = """sqrt rsqrt reciprocal exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf lgamma sigmoid"""
ARITHMETIC = "add sub mul div remainder fmod pow atan2"
PREDICATES = "eq ne lt le gt ge logical_and logical_or logical_xor"

OPS = [
    *(each(name, getattr(torch, name), dtypes=NUMBERS) for name in EXACT.split()),
    *(each(name, getattr(torch, name), gradients=FINITE) for name in SMOOTH.split()),
    *(
        each(name, getattr(torch, name), Draw.operands, NUMBERS, gradients=MODERATE)
        for name in ARITHMETIC.split()
    ),
    *(each(name, getattr(torch, name), Draw.operands, REALS) for name in PREDICATES.split()),
    each("floor_divide", torch.floor_divide, Draw.operands, NUMBERS, gradients=()),
    each("minimum", torch.minimum, Draw.operands, REALS, signed_zeros=False),
    each("maximum", torch.maximum, Draw.operands, REALS, signed_zeros=False),
    each("pow/number", torch.pow, with_reals((-3, 4)), values=FINITE, gradients=PLAIN),
    each("clamp", torch.clamp, with_reals((-2, 0), (0.5, 2)), signed_zeros=False),
    *(
        each(name, getattr(functional, name), gradients=FINITE, signed_zeros=False)
        for name in ["relu", "relu6", "selu", "silu", "mish", "hardswish"]
    ),
    # PyTorch's float64 gradient uses a float32 sixth.
    each("hardsigmoid", functional.hardsigmoid, dtypes=(torch.float32, torch.bfloat16)),
    each("leaky_relu", functional.leaky_relu, with_reals((0, 2))),
    each("elu", functional.elu, with_reals((0.5, 2)), gradients=FINITE, signed_zeros=False),
    each("softplus", functional.softplus, with_reals((0.5, 2), (1, 20)), gradients=FINITE),
    Op("prelu", functional.prelu, channel_slopes, values=FINITE),
    Op("gelu", functional.gelu, values=FINITE),
    Op("gelu/tanh", lambda x: functional.gelu(x, approximate="tanh"), values=MODERATE),
    Op("softmax", torch.softmax, along_axis),
    Op("log_softmax", torch.log_softmax, along_axis),
    Op("sum", torch.sum, over_axes, REALS),
    Op("mean", torch.mean, over_axes),
    Op("prod", torch.prod, along_axis, NUMBERS, values=MODERATE[:2]),
    Op("min", torch.amin, over_axes, REALS, gradients=FINITE),
    Op("max", torch.amax, over_axes, REALS, gradients=FINITE),
    Op("argmin", torch.argmin, along_axis, NUMBERS),
    Op("argmax", torch.argmax, along_axis, NUMBERS),
    Op("all", torch.all, over_axes, (*FLOATS, torch.bool)),
    Op("any", torch.any, over_axes, (*FLOATS, torch.bool)),
    Op("var", lambda x, d, k: x.var(d, keepdim=k), over_axes, values=MODERATE),
    Op("stddev", lambda x, d, k: x.std(d, correction=0, keepdim=k), over_axes, values=MODERATE),
    Op(
        "norm",
        lambda x, d, k, p: torch.linalg.vector_norm(x, p, d, k),
        lambda d: [*over_axes(d), d.choice(0.0, 1.0, 1.5, 2.0, 2.0, 3.0, math.inf, -math.inf)],
        values=MODERATE,
    ),
    Op("logsumexp", torch.logsumexp, over_axes, gradients=FINITE),
    Op("cumsum", torch.cumsum, along_axis, REALS),
    Op("cumprod", torch.cumprod, along_axis, NUMBERS, values=MODERATE[:2]),
    Op("complex", torch.complex, Draw.operands, (torch.float32,), MODERATE),
    *(
        Op(f"{name}/complex", getattr(torch, name), dtypes=COMPLEX, values=MODERATE)
        for name in ["real", "imag", "abs"]
    ),
    Op("conj/complex", torch.conj_physical, dtypes=COMPLEX, values=MODERATE),
    *(
        Op(f"{name}/complex", getattr(torch, name), Draw.operands, COMPLEX, PLAIN)
        for name in ["add", "sub", "mul", "div"]
    ),
]
