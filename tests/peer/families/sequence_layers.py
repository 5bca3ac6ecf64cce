"""Sequence and norm layers, with drawn options and weights.

A case's arguments are the layer's settings, the names in its state dictionary, its inputs, and
then a tensor for each name.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from draw import Draw, Values
from family import Op
from torch import nn
from torch.func import functional_call
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

# From a draw to the settings and the inputs.
Arguments = Callable[[Draw], tuple[list[int], list[Any]]]


def layer(
    name: str,
    make: Callable[..., nn.Module],
    arguments: Arguments,
    run: Callable[..., Any] = lambda call, settings, x: call(x),
    cases: int = 2,
) -> Op:
    """`run(call, settings, *inputs)` gives the outputs, where `call` is the layer."""

    def draw(d: Draw) -> list[Any]:
        settings, inputs = arguments(d)
        state = make(*settings).state_dict(keep_vars=True)
        values = [
            d.plain(x.shape, 0.25 if key == "running_var" else -0.5, 0.5, x.requires_grad)
            if x.is_floating_point()
            else x
            for key, x in state.items()
        ]
        return [settings, " ".join(state), *inputs, *values]

    def function(settings: list[int], names: str, *tensors: Any) -> Any:
        first = len(tensors) - len(names.split())
        state = dict(zip(names.split(), tensors[first:], strict=True))
        module = make(*settings)
        return run(
            lambda *args, **options: functional_call(module, state, args, options),
            settings,
            *tensors[:first],
        )

    return Op(name, function, draw, (torch.float32,), [Values.PLAIN] * cases, slack=2)


def flags(d: Draw, count: int) -> list[int]:
    return d.integers(0, 1, count)


def sequences(d: Draw) -> tuple[list[int], list[Any]]:
    inputs, units, layers = d.size(high=20), d.size(high=20), d.integer(1, 2)
    bias, batch_first, both_ways, relu = flags(d, 4)
    steps, samples = d.integer(2, 4), d.choice([], [d.size(2, 30)], [3], [2])
    x = d.tensor([*samples, steps, inputs] if batch_first else [steps, *samples, inputs])
    h = d.maybe(d.tensor([layers * (1 + both_ways), *samples, units], -1, 1))
    c = None if h is None else d.tensor(h.shape)
    lengths = d.maybe(d.indices(samples, 1, steps + 1)) if samples else None
    return [inputs, units, layers, bias, batch_first, both_ways, relu], [x, h, c, lengths]


def recurrent(kind: type[nn.RNNBase]) -> Op:
    def make(inputs: int, units: int, layers: int, *options: int) -> nn.Module:
        bias, batch_first, both_ways, relu = map(bool, options)
        chosen: dict[str, Any] = {"bias": bias, "batch_first": batch_first}
        if kind is nn.RNN:
            chosen["nonlinearity"] = "relu" if relu else "tanh"
        return kind(inputs, units, layers, bidirectional=both_ways, **chosen)

    def run(call: Any, settings: list[int], x: Any, h: Any, c: Any, lengths: Any) -> list[Any]:
        batch_first = bool(settings[4])
        first = (h, c) if kind is nn.LSTM and h is not None else h
        if lengths is None:
            output, state = call(x, first)
        else:
            packed, state = call(pack_padded_sequence(x, lengths, batch_first, False), first)
            output = pad_packed_sequence(packed, batch_first, 0, x.shape[batch_first])[0]
        return [output, *state] if kind is nn.LSTM else [output, state]

    return layer(kind.__name__, make, sequences, run, cases=5)


def one_step(d: Draw) -> tuple[list[int], list[Any]]:
    inputs, units, samples = d.size(), d.size(), d.choice([], [d.size()])
    h = d.maybe(d.tensor([*samples, units], -1, 1))
    c = None if h is None else d.tensor(h.shape)
    return [inputs, units, *flags(d, 2)], [d.tensor([*samples, inputs]), h, c]


def attention_inputs(d: Draw, self_attention: bool) -> tuple[list[int], list[Any]]:
    """The settings end with: bias, batch_first, and two flags whose meaning depends on the layer."""
    heads, options = d.integer(1, 2), flags(d, 4)
    size, queries, samples = heads * d.size(2, 9), d.size(2), d.choice([], [2], [d.size(high=4)])
    alone = self_attention or d.flag()
    keys = queries if alone else d.size()
    key_size, value_size = (size, size) if alone or d.flag() else (d.size(), d.size())

    def tokens(length: int, width: int) -> torch.Tensor:
        shape = [*samples, length, width] if options[1] else [length, *samples, width]
        return d.tensor(shape, -1, 1)

    additive = d.flag()

    def mask(shape: Sequence[int]) -> torch.Tensor | None:
        # PyTorch's weights are NaN for a query that sees nothing.
        hidden = d.mask(shape) & (torch.arange(keys) > 0)
        return d.maybe(d.tensor(shape) if additive else hidden)

    per_head = d.choice([], [heads * (samples[0] if samples else 1)])
    inputs = [tokens(queries, size), mask([*per_head, queries, keys]), mask([*samples, keys])]
    inputs += [None, None] if alone else [tokens(keys, key_size), tokens(keys, value_size)]
    return [size, heads, key_size, value_size, *options], inputs


def decoder_inputs(d: Draw) -> tuple[list[int], list[Any]]:
    settings, (tgt, mask, padding, *_) = attention_inputs(d, True)
    axis = -2 if settings[5] else 0
    shape = list(tgt.shape)
    queries, shape[axis] = shape[axis], (keys := d.size(2))
    samples = [shape[0 if settings[5] else 1]] if tgt.dim() == 3 else []
    memory_mask, memory_padding = (
        d.maybe(d.mask([*rows, keys]) & (torch.arange(keys) > 0)) for rows in ([queries], samples)
    )
    return settings, [tgt, d.tensor(shape, -1, 1), mask, memory_mask, padding, memory_padding]


def attend(call: Any, settings: list[int], query: Any, mask: Any, padding: Any, *rest: Any) -> Any:
    key, value = (query if x is None else x for x in rest)
    results = call(query, key, value, padding, bool(settings[6]), mask, bool(settings[7]))
    return [x for x in results if x is not None]


def transformer(kind: type[nn.Module], size: int, heads: int, *options: int) -> nn.Module:
    bias, batch_first, norm_first, tanh = map(bool, options[2:])
    activation = torch.tanh if tanh else torch.relu
    return kind(
        size, heads, 3, 0, activation, batch_first=batch_first, norm_first=norm_first, bias=bias
    )


def images(d: Draw) -> tuple[list[int], list[Any]]:
    x = d.tensor([2, 2 * d.size(high=10), 2, d.size(2)])
    return [x.shape[1], x.shape[3], *flags(d, 3)], [x]


def lookup(d: Draw) -> tuple[list[int], list[Any]]:
    return [3, d.size(), d.integer(-3, 2)], [d.indices([2, 4], 0, 3)]


OPS = [
    recurrent(nn.RNN),
    recurrent(nn.GRU),
    recurrent(nn.LSTM),
    layer(
        "RNNCell",
        lambda inputs, units, bias, relu: nn.RNNCell(inputs, units, bias, ["tanh", "relu"][relu]),
        one_step,
        lambda call, _, x, h, c: call(x, h),
    ),
    layer("GRUCell", lambda *s: nn.GRUCell(*s[:3]), one_step, lambda call, _, x, h, c: call(x, h)),
    layer(
        "LSTMCell",
        lambda *s: nn.LSTMCell(*s[:3]),
        one_step,
        lambda call, _, x, h, c: call(x, None if h is None else (h, c)),
    ),
    layer(
        "MultiheadAttention",
        lambda *s: nn.MultiheadAttention(*s[:2], bias=s[4], kdim=s[2], vdim=s[3], batch_first=s[5]),
        lambda d: attention_inputs(d, False),
        attend,
        cases=8,
    ),
    layer(
        "TransformerEncoderLayer",
        lambda *s: transformer(nn.TransformerEncoderLayer, *s),
        lambda d: attention_inputs(d, True),
        lambda call, _, *inputs: call(*inputs[:3]),
        cases=4,
    ),
    layer(
        "TransformerDecoderLayer",
        lambda *s: transformer(nn.TransformerDecoderLayer, *s),
        decoder_inputs,
        lambda call, _, *inputs: call(*inputs),
        cases=4,
    ),
    layer("Embedding", nn.Embedding, lookup),
    layer("LayerNorm", lambda *s: nn.LayerNorm([2, s[1]], 0.1, s[2] | s[3], s[4]), images),
    layer("RMSNorm", lambda *s: nn.RMSNorm(s[1], None, s[2] | s[3]), images),
    layer("GroupNorm", lambda *s: nn.GroupNorm(2, s[0], 0.1, s[2] | s[3]), images),
    layer(
        "InstanceNorm2d",
        lambda *s: nn.InstanceNorm2d(s[0], 0.1, 0.1, *map(bool, s[2:4])).train(bool(s[4])),
        images,
        cases=4,
    ),
    layer("LocalResponseNorm", lambda *s: nn.LocalResponseNorm(s[1], 0.5), images, cases=1),
]
