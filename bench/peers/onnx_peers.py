"""Check Spool's ONNX files in ONNX's checker and ONNX Runtime, and PyTorch's in Spool.

Prints the largest absolute differences, and fails if one is above the limit, or if fine-tuning an
imported model does not lower its loss. Each model runs at a batch size that it was not traced at.
"""

import argparse
import contextlib
import logging
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

from onnx_packages import onnx, onnxruntime  # Before torch, or ONNX's checker crashes.

# isort: split
import numpy as np
import torch
from onnx_models import MODELS, SHAPE
from torch_steps import WORKLOADS

LIMIT = 1e-4
OTHER_BATCH = 5
TUNED = ("resnet20", "lstm", "gpt")
DYNAMO = {"dynamic_shapes": ({0: torch.export.Dim("batch")},), "verbose": False}
EXPORTERS: dict[str, dict[str, Any]] = {
    "default": DYNAMO,
    "unfolded": DYNAMO | {"optimize": False},  # Keeps batch norm apart from the convolutions.
    "script": {"dynamo": False, "dynamic_axes": {"input": {0: "batch"}}},
}


def spool(program: str, *arguments: object) -> list[float]:
    command = [program, *map(str, arguments)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [float(word) for word in output.split()]


def run_in_onnx_runtime(model: Path, x: np.ndarray) -> list[np.ndarray]:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return session.run(None, {"input": x})


def matches_onnx_runtime(model: Path) -> bool:
    """Also prints a row of the table."""
    onnx.checker.check_model(model, full_check=True)
    case = np.load(model.with_suffix(".npz"))
    differences = []
    for i, theirs in enumerate(run_in_onnx_runtime(model, case["input"])):
        ours = case[str(i)]
        alike = ours.shape == theirs.shape and ours.dtype == theirs.dtype
        differences.append(np.abs(ours.astype(float) - theirs).max() if alike else np.inf)
    worst = np.max(differences)
    remark = "" if worst <= LIMIT else f"  too far, in output {np.argmax(differences)}"
    print(f"{model.stem:18}{worst:12.1e}{remark}", flush=True)
    return bool(worst <= LIMIT)


def export_from_pytorch(name: str, exporter: str, path: Path) -> None:
    model = MODELS[name]() if name in MODELS else WORKLOADS[name].model()
    with torch.no_grad():
        # The exporter would merge weights that are still equal, and drop biases that are zero.
        for parameter in model.parameters():
            parameter += 0.01 * torch.randn_like(parameter)
        model(draw_for(name, 16))  # Moves the running statistics.
        model.eval()
        x = draw_for(name, OTHER_BATCH)
        np.savez(path.with_suffix(".npz"), **{"input": x.numpy(), "0": model(x).numpy()})
    example = (draw_for(name, 2),)
    with contextlib.redirect_stdout(None):
        torch.onnx.export(model, example, path, input_names=["input"], **EXPORTERS[exporter])


def draw_for(name: str, batch: int) -> torch.Tensor:
    if name in MODELS:
        return torch.randn(batch, *SHAPE)
    workload = WORKLOADS[name]
    shape = (batch, *workload.shape[1:])
    return torch.randint(workload.classes, shape) if workload.tokens else torch.randn(shape)


def imports_well(program: str, name: str, model: Path) -> bool:
    """Also prints a row of the table. Where the file is at fault, ONNX Runtime sets the standard."""
    case = dict(np.load(model.with_suffix(".npz")))
    logits = run_in_onnx_runtime(model, case["input"])[0]
    exporter_error = np.abs(logits - case["0"]).max()
    remark = ""
    if exporter_error > LIMIT:
        remark = f"  against ONNX Runtime: the file itself is off by {exporter_error:.1e}"
        np.savez(model.with_suffix(".npz"), **(case | {"0": logits}))
    [difference] = spool(program, "match", name, model)
    passed = difference <= LIMIT
    figures = f"{difference:12.1e}"
    if name in TUNED:
        before, after = spool(program, "tune", name, model)
        passed &= after < before
        figures += f"{before:12.3f}{after:12.3f}"
    print(f"{model.stem:18}{figures}{remark}{'' if passed else '  failed'}", flush=True)
    return passed


def check_all(program: str, names: list[str], folder: Path, timed: bool) -> bool:
    print(f"{'to ONNX Runtime':18}{'outputs':>12}")
    for name in names:
        if name not in MODELS:
            spool(program, "export", name, folder)
    results = [matches_onnx_runtime(model) for model in sorted(folder.glob("*.onnx"))]

    print(f"\n{'from PyTorch':18}{'logits':>12}{'first loss':>12}{'last loss':>12}")
    tuned = [name for name in names if name in TUNED]
    for name in tuned + [name for name in names if name in MODELS]:
        for exporter in EXPORTERS if name in TUNED else ["default"]:
            model = folder / f"{name}-{exporter}.onnx"
            export_from_pytorch(name, exporter, model)
            results.append(imports_well(program, name, model))

    if timed:
        print(f"\n{'ms per step':18}{'native':>12}{'imported':>12}{'ratio':>12}")
        for name in tuned:
            for model in sorted(folder.glob(f"{name}*.onnx")):
                native, imported = spool(program, "time", name, model)
                print(f"{model.stem:18}{native:12.1f}{imported:12.1f}{imported / native:12.2f}")
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run onnx-peers", description=__doc__)
    parser.add_argument("spool_onnx_peer", help=argparse.SUPPRESS)
    parser.add_argument("workloads", nargs="*", default=[*WORKLOADS, "ops", *MODELS],
                        help="all by default; 'ops' stands for a model with every op that exports")
    parser.add_argument("--time", action="store_true", help="also time imported and native training")
    args = parser.parse_intermixed_args()

    warnings.simplefilter("ignore")  # The exporters warn of their own future.
    logging.disable(logging.WARNING)
    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}\n")
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if check_all(args.spool_onnx_peer, args.workloads, Path(folder), args.time) else 1)


if __name__ == "__main__":
    main()
