"""The feed-forward layers. Each case builds PyTorch's module from drawn settings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from draw import Draw
from family import PLAIN, SINGLE_AND_DOUBLE, Op
from torch import Tensor, nn
from torch.func import functional_call

# Gives an input's shape, and then the arguments of the constructor.
Settings = Callable[[Draw], list[Any]]
Make = Callable[..., nn.Module]


def once(module: nn.Module, state: dict[str, Tensor], x: Tensor) -> Any:
    return functional_call(module, state, x)


def train_then_eval(module: nn.Module, state: dict[str, Tensor], x: Tensor) -> Any:
    outputs = [once(module, state, x), once(module, state, x * x), once(module.eval(), state, x)]
    return outputs + [state[name] for name, _ in module.named_buffers()]


def layer(
    name: str, settings: Settings = lambda d: [d.shape()], run: Any = once, make: Make | None = None
) -> Op:
    """The arguments are the input, the names in the state, the settings and the state."""
    build = make or getattr(nn, name)

    def arguments(d: Draw) -> list[Any]:
        shape, *options = settings(d)
        state = build(*options).state_dict(keep_vars=True)
        drawn = [
            d.plain(t.shape, 0.5 if "var" in key else -1, 1, t.requires_grad)
            if t.is_floating_point()
            else d.indices(t.shape, 0, 4)
            for key, t in state.items()
        ]
        return [d.tensor(shape), " ".join(state), *options, *drawn]

    def function(x: Tensor, names: str, *rest: Any) -> Any:
        keys = names.split()
        first = len(rest) - len(keys)
        return run(build(*rest[:first]), dict(zip(keys, rest[first:], strict=True)), x)

    return Op(name, function, arguments, SINGLE_AND_DOUBLE, PLAIN)


def initial(name: str, *options: Any, **keywords: Any) -> Op:
    """The least, the greatest and the typical size of each tensor of a new layer, within 5%."""

    def function() -> list[Tensor]:
        torch.manual_seed(0)
        state = getattr(nn, name)(*options, **keywords).state_dict().values()
        return [
            100 * torch.stack([-t.min(), t.max(), t.abs().sum() / t.numel()]).float() for t in state
        ]

    return Op(
        f"{name}/initial",
        function,
        lambda d: [],
        [torch.float32],
        PLAIN,
        slack=0.025 / (32 * 2**-23),
    )


def signal(d: Draw, axes: int, channels: int, least: int = 2) -> list[int]:
    spatial = [
        d.size(least, least + (8, 5, 2)[axes - 1] if d.large else least + 1) for _ in range(axes)
    ]
    return [d.size(1, 3 if d.large else 1), channels, *spatial]


def convolution(axes: int, transposed: bool) -> Settings:
    def settings(d: Draw) -> list[Any]:
        groups = d.choice(1, 2)
        inputs, outputs = (groups * d.size(1, 9 if d.large else 2) for _ in range(2))
        kernel, stride, dilation = (d.integers(1, 2, axes) for _ in range(3))
        padding = d.integers(0, 1, axes)
        shared = [signal(d, axes, inputs, 3), inputs, outputs, kernel, stride, padding]
        if transposed:
            return [*shared, [d.integer(0, s - 1) for s in stride], groups, d.flag(), dilation]
        mode = d.choice("zeros", "reflect", "replicate", "circular")
        return [*shared, dilation, groups, d.flag(), mode]

    return settings


def windows(axes: int, *rest: Callable[[Draw], Any]) -> Settings:
    def settings(d: Draw) -> list[Any]:
        kernel = d.integers(2, 3, axes)
        geometry = kernel, d.integers(1, 2, axes), d.integers(0, 1, axes)
        return [
            signal(d, axes, d.size(1, 9 if d.large else 1), 3),
            *geometry,
            *(f(d) for f in rest),
        ]

    return settings


def adaptive(axes: int) -> Settings:
    return lambda d: [signal(d, axes, 2), d.integers(1, 3, axes)]


def batch_norm(axes: int) -> Settings:
    def settings(d: Draw) -> list[Any]:
        channels, tracks = d.size(1, 20), d.integer(0, 5) > 0
        momentum = d.choice(0.1, 0.5, None)
        return [
            signal(d, axes, channels),
            channels,
            d.choice(1e-5, 0.1),
            momentum,
            d.flag(),
            tracks,
        ]

    return settings


def max_pool(axes: int) -> Make:
    pool = getattr(nn, f"MaxPool{axes}d")
    return lambda *options: pool(*options[:3], ceil_mode=options[3])


def of_negative(module: nn.Module, state: dict[str, Tensor], x: Tensor) -> Tensor:
    return -once(module, state, -x)


def dense(d: Draw) -> list[Any]:
    shape = d.shape(1, 3)
    return [shape, shape[-1], d.size(), d.flag()]


def upsample(d: Draw) -> list[Any]:
    mode = d.choice("nearest", "bilinear")
    corners = d.flag() if mode == "bilinear" else None
    size, factor = d.choice((d.integers(1, 6, 2), None), (None, d.choice(1.5, 2.0)))
    return [signal(d, 2, 2), size, factor, mode, corners]


def along_axis(d: Draw) -> list[Any]:
    return [d.shape(2, 3), d.integer(-2, 1)]


def slopes(d: Draw) -> list[Any]:
    shape = d.shape(2, 4)
    return [shape, d.choice(1, shape[1])]


def with_axes(n: int) -> list[Op]:
    return [
        layer(f"Conv{n}d", convolution(n, False)),
        layer(f"ConvTranspose{n}d", convolution(n, True)),
        layer(f"BatchNorm{n}d", batch_norm(n), train_then_eval),
        layer(f"MaxPool{n}d", windows(n, Draw.flag), make=max_pool(n)),
        layer(f"MinPool{n}d", windows(n, Draw.flag), of_negative, max_pool(n)),
        layer(f"AvgPool{n}d", windows(n, Draw.flag, Draw.flag)),
        layer(f"AdaptiveMaxPool{n}d", adaptive(n)),
        layer(f"AdaptiveAvgPool{n}d", adaptive(n)),
        initial(f"Conv{n}d", 4, 4096, 2, groups=2),
        initial(f"ConvTranspose{n}d", 4, 4096, 2, groups=2),
        initial(f"BatchNorm{n}d", 3),
    ]


WITH_DEFAULTS = (
    "Identity ReLU ReLU6 LeakyReLU ELU SELU GELU SiLU Mish Sigmoid Hardswish Softplus Tanh"
)

OPS = [
    *(op for axes in (1, 2, 3) for op in with_axes(axes)),
    *(layer(name) for name in WITH_DEFAULTS.split()),
    # PyTorch's gradient has 1 / 6 in float32, whatever the dtype.
    replace(layer("Hardsigmoid"), dtypes=[torch.float32]),
    layer("Linear", dense),
    layer("Upsample", upsample),
    layer("Flatten", lambda d: [d.shape(2, 4)]),
    layer("Unflatten", lambda d: [[2, 6], d.choice(1, -1), [-1, 2]]),
    layer("PReLU", slopes),
    layer("Softmax", along_axis),
    layer("LogSoftmax", along_axis),
    layer("ClippedReLU", lambda d: [d.shape(), d.real(0.5, 2)], make=lambda z: nn.Hardtanh(0, z)),
    layer("LeakyReLU/slope", lambda d: [d.shape(), d.real(0, 1)], make=nn.LeakyReLU),
    layer("ELU/alpha", lambda d: [d.shape(), d.real(0.5, 2)], make=nn.ELU),
    layer("GELU/tanh", make=lambda: nn.GELU("tanh")),
    layer("Softplus/beta", lambda d: [d.shape(), d.real(0.5, 2), d.real(1, 2)], make=nn.Softplus),
    layer("GlobalMaxPool", lambda d: [signal(d, 1, 2)], lambda m, s, x: x.amax(2), nn.Identity),
    layer("GlobalMinPool", lambda d: [signal(d, 1, 2)], lambda m, s, x: x.amin(2), nn.Identity),
    layer(
        "GlobalAvgPool", lambda d: [signal(d, 2, 2)], lambda m, s, x: x.mean((2, 3)), nn.Identity
    ),
    initial("Linear", 5, 4096),
    initial("PReLU", 3),
]
