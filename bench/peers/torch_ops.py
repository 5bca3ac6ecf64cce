"""PyTorch's side of `./run bench ops`: reads a row as JSON, or an empty line to time it again."""

import argparse
import functools
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch


def one_layer(*gates: torch.Tensor) -> tuple[Any, ...]:
    """The arguments of torch.lstm and torch.gru that follow the state."""
    weights = [weight.flatten(0, 1) for weight in gates]
    return weights, False, 1, 0.0, weights[0].requires_grad, False, False


@functools.cache
def stored(file: str, dtype: str) -> torch.Tensor:
    return torch.frombuffer(bytearray(Path(file).read_bytes()), dtype=getattr(torch, dtype))


def load_input(described: dict[str, Any]) -> torch.Tensor:
    values = stored(described["file"], described["dtype"]).view(described["shape"])
    x = torch.empty_strided(described["shape"], described["strides"], dtype=values.dtype)
    return x.copy_(values).requires_grad_(described["requires_grad"])


def prepare(row: dict[str, Any]) -> Callable[[], object]:
    """What to time for `row`. Exits unless that computes what Spool did."""
    inputs = [load_input(described) for described in row["inputs"]]
    names = {"torch": torch, "F": torch.nn.functional, "one_layer": one_layer}
    names |= {"m": row["m"], "n": row["n"], **dict(zip("abcde", inputs, strict=False))}
    forward: Callable[[], torch.Tensor] = eval("lambda: " + row["expression"], names)
    y = forward()
    if list(y.shape) != row["shape"]:
        sys.exit(f"{row['name']}: PyTorch's shape is {list(y.shape)}, and Spool's {row['shape']}")
    if row["magnitude"] is not None:
        magnitude = (y * 1.0).abs().mean().item()
        if not math.isclose(magnitude, row["magnitude"], rel_tol=1e-2):
            sys.exit(f"{row['name']}: PyTorch's mean is {magnitude}, and Spool's {row['magnitude']}")
    if not row["backward"]:
        return forward
    seed = torch.ones_like(y)

    def backward() -> None:
        for x in inputs:
            x.grad = None
        y.backward(seed, retain_graph=True)
        for grad in aliases:
            grad.clone()

    # After a mere view, PyTorch's gradient is the caller's own seed. Spool's is always a copy.
    aliases: list[torch.Tensor] = []
    backward()
    grads = [x.grad for x in inputs if x.grad is not None]
    aliases += [g for g in grads if g.untyped_storage().data_ptr() == seed.data_ptr()]
    return backward


def median_microseconds(run: Callable[[], object], seconds: float) -> float:
    run()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < 3:
        run()
        times.append(time.perf_counter() - start)
    return 1e6 * sorted(times)[len(times) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--threads", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    for line in sys.stdin:
        if line.strip():
            run = prepare(json.loads(line))
        print(median_microseconds(run, args.seconds), flush=True)


if __name__ == "__main__":
    main()
