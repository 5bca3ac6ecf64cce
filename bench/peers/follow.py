"""Check that each workload trains in Spool as it does in PyTorch, from the same weights and batches.

Prints the largest absolute differences, and fails if one is above its limit.

In float32, rounding can put a ReLU's input on the other side of zero. Two such flips among twelve
million units move ResNet-20's gradients by more than the limit, even between PyTorch's own back
ends. So the limit applies to the gradients that PyTorch gives with Spool's choice of sides.
"""

import argparse
import io
import json
import math
import subprocess
import sys
from collections import defaultdict
from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_steps import WORKLOADS, make_optimizer

SINGLE_LIMIT = 1e-4  # For the first loss and gradients.
DOUBLE_LIMIT = 1e-6  # For the first DOUBLE_STEPS losses.
DOUBLE_STEPS = 10

Trace = dict[str, list[Tensor]]  # By kind, as bench/trace.cpp writes them.


def spool_trace(program: str, name: str, dtype: str, steps: int) -> Trace:
    output = subprocess.run([program, name, dtype, str(steps)], stdout=subprocess.PIPE, check=True)
    stream = io.BytesIO(output.stdout)
    trace: Trace = defaultdict(list)
    while line := stream.readline().decode():
        kind, sizes = line.split(maxsplit=1)
        shape = json.loads(sizes)
        elements = bytearray(stream.read(8 * math.prod(shape)))
        trace[kind].append(torch.frombuffer(elements, dtype=torch.float64).reshape(shape))
    return trace


def torch_trace(name: str, dtype: torch.dtype, given: Trace) -> Trace:
    workload = WORKLOADS[name]
    model = workload.model().to(dtype)
    names = [key for key, _ in model.named_parameters()]
    model.load_state_dict(model.state_dict() | dict(zip(names, given["weight"], strict=True)))
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.eval()
    optimizer = make_optimizer(workload, model)
    trace: Trace = defaultdict(list)
    for x, y in zip(given["input"], given["target"], strict=True):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x.long() if workload.tokens else x.to(dtype)), y.long())
        loss.backward()
        trace["loss"].append(loss.detach())
        if not trace["gradient"]:
            trace["gradient"] = [p.grad.clone() for p in model.parameters() if p.grad is not None]
        optimizer.step()
    return trace


def with_same_sides(name: str, given: Trace) -> tuple[Trace, int]:
    """PyTorch's float32 trace when its ReLUs open as Spool's did, and how many units that flips."""
    masks, flips = iter(given["open"]), 0

    def relu(x: Tensor, inplace: bool = False) -> Tensor:
        nonlocal flips
        is_open = next(masks).bool()
        flips += int((is_open != (x > 0)).sum())
        return x * is_open

    with patch.object(F, "relu", relu):
        return torch_trace(name, torch.float32, given), flips


def difference(kind: str, ours: Trace, theirs: Trace) -> float:
    """NaN if either side has one."""
    pairs = zip(ours[kind], theirs[kind], strict=True)
    return torch.stack([(a - b).abs().max() for a, b in pairs]).max().item()


def follows(program: str, name: str) -> bool:
    """Also prints a row of the table."""
    ours = spool_trace(program, name, "float32", 1)
    theirs = torch_trace(name, torch.float32, ours)
    aligned, flips = with_same_sides(name, ours)
    loss, gradients = difference("loss", ours, theirs), difference("gradient", ours, theirs)
    same_sides = difference("gradient", ours, aligned)

    ours = spool_trace(program, name, "float64", DOUBLE_STEPS)
    losses = difference("loss", ours, torch_trace(name, torch.float64, ours))

    passed = loss <= SINGLE_LIMIT and same_sides <= SINGLE_LIMIT and losses <= DOUBLE_LIMIT
    figures = f"{loss:12.1e}{gradients:12.1e}{flips:12}{same_sides:12.1e}{losses:12.1e}"
    print(f"{name:10}{figures}{'' if passed else '  too far'}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run follow", description=__doc__)
    parser.add_argument("spool_trace", help=argparse.SUPPRESS)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help="all by default")
    args = parser.parse_args()

    columns = ("first loss", "gradients", "flips", "same sides", "f64 losses")
    print(f"{'workload':10}" + "".join(f"{column:>12}" for column in columns))
    failed = [name for name in args.workloads if not follows(args.spool_trace, name)]
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
