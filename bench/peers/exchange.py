"""Pass each workload's trained weights from Spool to PyTorch and back, and compare the logits.

Both sides load strictly. Prints the largest absolute differences, and fails if one is above 1e-4.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_steps import WORKLOADS, Workload, make_optimizer

LIMIT = 1e-4
SUFFIXES = (".safetensors", ".npz")


def save(model: nn.Module, path: Path) -> None:
    if path.suffix == ".npz":
        np.savez(path, **{name: x.numpy() for name, x in model.state_dict().items()})
    else:
        safetensors.torch.save_file(model.state_dict(), path)


def load(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".npz":
        return {name: torch.from_numpy(x) for name, x in np.load(path).items()}
    return safetensors.torch.load_file(path)


def draw_input(workload: Workload) -> Tensor:
    shape = workload.shape
    return torch.randint(workload.classes, shape) if workload.tokens else torch.randn(shape)


def briefly_trained(workload: Workload) -> nn.Module:
    model = workload.model()
    optimizer = make_optimizer(workload, model)
    for _ in range(3):
        optimizer.zero_grad()
        logits = model(draw_input(workload))
        F.cross_entropy(logits, torch.randint(workload.classes, (len(logits),))).backward()
        optimizer.step()
    return model


@torch.no_grad()
def differences(program: str, name: str, trained: nn.Module, weights: Path) -> list[float]:
    """From Spool to PyTorch, and from PyTorch to Spool."""
    x = draw_input(WORKLOADS[name])
    inputs, logits = weights.with_name("input.npy"), weights.with_name("logits.npy")
    np.save(inputs, x.numpy())

    def spool(action: str) -> Tensor:
        subprocess.run([program, name, action, weights, inputs, logits], check=True)
        return torch.from_numpy(np.load(logits))

    ours = spool("save")
    model = WORKLOADS[name].model()
    model.load_state_dict(load(weights), strict=True)
    there = model.eval()(x) - ours
    save(trained, weights)
    back = trained.eval()(x) - spool("load")
    return [there.abs().max().item(), back.abs().max().item()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run exchange", description=__doc__)
    parser.add_argument("spool_exchange", help=argparse.SUPPRESS)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help="all by default")
    args = parser.parse_args()

    torch.manual_seed(0)
    columns = [f"{suffix} {way}" for suffix in SUFFIXES for way in ("out", "in")]
    print(f"{'workload':10}" + "".join(f"{column:>18}" for column in columns))
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for name in args.workloads:
            trained = briefly_trained(WORKLOADS[name])
            row = [x for suffix in SUFFIXES
                   for x in differences(args.spool_exchange, name, trained, Path(folder, "w" + suffix))]
            print(f"{name:10}" + "".join(f"{x:18.1e}" for x in row), flush=True)
            passed &= all(x <= LIMIT for x in row)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
