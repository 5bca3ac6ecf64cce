"""Normalisation, embedding and attention as ops. The recurrent ops run in sequence_layers."""

from typing import Any

import torch
import torch.nn.functional as F
from draw import Draw, Values
from family import MODERATE, PLAIN, SINGLE_AND_DOUBLE, Op

WITH_NAN = (*MODERATE, Values.SPECIAL)


def last_axes(d: Draw) -> list[Any]:
    x = d.tensor(d.shape(1, 4))
    shape = list(x.shape[d.integer(0, x.dim() - 1) :])
    return [x, shape, d.maybe(d.plain(shape)), d.maybe(d.plain(shape))]


def groups(d: Draw) -> list[Any]:
    count = d.integer(1, 3)
    channels = count * d.size(high=20)
    x = d.tensor([d.integer(1, 2), channels, d.size(2), *d.integers(1, 2, d.integer(0, 2))])
    return [x, count, d.plain([channels]), d.maybe(d.plain([channels]))]


def instances(d: Draw) -> list[Any]:
    x, _, weight, bias = groups(d)
    running = [d.plain(weight.shape, 0.5, 2, grad=False) for _ in range(2)]
    return [x, *running, weight, bias, d.flag()]


def instance_norm(x: torch.Tensor, mean: torch.Tensor, var: torch.Tensor, *rest: Any) -> list[Any]:
    return [F.instance_norm(x, mean, var, *rest), mean, var]


def lookup(d: Draw) -> list[Any]:
    count = d.size(2)
    indices = d.indices(d.shape(), 0, count)
    return [indices, d.tensor([count, d.size()]), d.maybe(d.integer(-count, count - 1))]


def heads(d: Draw) -> list[Any]:
    leading = d.integers(1, 2, d.integer(0, 2))
    queries, keys, size = d.size(high=150), d.size(high=150), d.size(high=40)
    query = d.plain([*leading, queries, size], -1, 1)
    key = d.plain([*leading, keys, size])
    value = d.tensor([*leading, keys, d.choice(size, d.size(high=40))])
    scores = [*d.broadcastable(leading), d.choice(1, queries), keys]
    mask = d.choice(None, d.mask(scores), d.tensor(scores, values=Values.TIES))
    return [query, key, value, mask, mask is None and d.flag(), d.maybe(d.real(0.1, 1))]


def attention(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, causal: bool, scale: Any
) -> torch.Tensor:
    return F.scaled_dot_product_attention(query, key, value, mask, is_causal=causal, scale=scale)


OPS = [
    Op("layer_norm", F.layer_norm, last_axes, values=WITH_NAN, gradients=MODERATE),
    Op("rms_norm", F.rms_norm, lambda d: last_axes(d)[:3], values=WITH_NAN, gradients=MODERATE),
    # With a large offset, PyTorch loses digits in the gradient of these two ops' weights.
    Op("group_norm", F.group_norm, groups, values=WITH_NAN, gradients=MODERATE, slack=4),
    Op("instance_norm", instance_norm, instances, SINGLE_AND_DOUBLE, MODERATE, slack=4),
    Op(
        "local_response_norm",
        F.local_response_norm,
        lambda d: [d.tensor(d.shape(3, 4)), d.integer(1, 5), d.real(0, 1), d.real(0.5, 1), 2.0],
        SINGLE_AND_DOUBLE,
        MODERATE,
    ),
    Op(
        "normalize",
        F.normalize,
        lambda d: [x := d.tensor(d.shape(1)), d.choice(1.0, 2.0, 3.0), d.axis(x)],
        SINGLE_AND_DOUBLE,
        MODERATE,
    ),
    Op("embedding", F.embedding, lookup, slack=4),
    Op("scaled_dot_product_attention", attention, heads, values=MODERATE, gradients=PLAIN),
]
