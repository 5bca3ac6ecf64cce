"""Time Spool, PyTorch and JAX in turn on each workload, and print Spool's lead over the best peer.

The peers are installed from conda-forge on first use, in $SPOOL_PEERS or ~/.cache/spool-peers.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = ["tiny", "mlp", "mlp-wide", "lenet", "cnn", "resnet20", "mobile", "lstm", "gpt"]
PACKAGES = {
    "torch": ["pytorch-cpu>=2.14", "numpy", "safetensors", "packaging"],
    # For the Python that asks for them; see onnx_packages.py.
    "onnx": [f"python={sys.version_info[0]}.{sys.version_info[1]}", "onnxscript", "onnxruntime"],
    "jax": ["jax>=0.10", "jaxlib=*=cpu*"],
}
# Untuned, glibc returns large blocks to the kernel after every step, which can double a peer's time.
PEER_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "MALLOC_TOP_PAD_": "268435456",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# Holds Spool and each library under the peers to AVX2.
AVX2_ENVIRONMENT = {
    "SPOOL_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}

Times = dict[str, dict[str, list[float]]]  # By workload, then by who ran it.


def peer_python(peer: str) -> str:
    prefix = Path(os.environ.get("SPOOL_PEERS", Path.home() / ".cache/spool-peers")) / peer
    if not (prefix / "bin/python").exists():
        if shutil.which("micromamba") is None:
            sys.exit(f"Needs micromamba to install {peer}, or a Python that has it in {prefix}/bin.")
        print(f"Installing {peer} in {prefix}", file=sys.stderr)
        create = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run(create + PACKAGES[peer], check=True, stdout=sys.stderr)
    return str(prefix / "bin/python")


def measure(command: list[str], environment: dict[str, str], times: Times, may_crash: bool = False) -> int:
    """Adds the command's rows to `times`, and counts them."""
    result = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True,
                            check=False)
    lines = result.stdout.splitlines()
    if result.returncode != 0 and not (may_crash and lines):
        sys.exit(result.returncode)
    for line in lines:
        row = json.loads(line)
        times[row["workload"]][row.get("mode", "spool")].append(row.get("ms", row.get("mb")))
        if "peak_share" in row:
            times[row["workload"]]["peak_share"].append(row["peak_share"])
    return len(lines)


def report(times: Times, unit: str, as_json: bool) -> None:
    ratios = {}
    if not as_json:
        print(f"{'Spool ' + unit:>10}{'PyTorch':>10}{'JAX':>10}{'lead':>10}{'of peak':>9}  workload")
    for workload, runs in times.items():
        medians = {who: statistics.median(values) for who, values in runs.items()}
        spool, share = medians.pop("spool"), medians.pop("peak_share", None)
        ratios[workload] = ratio = min(medians.values()) / spool
        jax = medians.pop("jax", None)
        torch = min(medians.values())
        if as_json:
            row = {"workload": workload, unit: spool, f"pytorch_{unit}": torch, f"jax_{unit}": jax}
            print(json.dumps(row | {"ratio": round(ratio, 2), "peak_share": share}))
        else:
            jax_text = "" if jax is None else f"{jax:.4g}"
            share_text = "" if share is None else f"{share:.0%}"
            print(f"{spool:>10.4g}{torch:>10.4g}{jax_text:>10}{ratio:>9.2f}x{share_text:>9}  {workload}")
    without = " without tiny" if ratios.pop("tiny", None) else ""
    if len(ratios) > 1 and not as_json:
        print(f"geometric mean{without}: {statistics.geometric_mean(ratios.values()):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("spool_bench", help=argparse.SUPPRESS)
    parser.add_argument("workloads", nargs="*", help="which to run; all by default")
    parser.add_argument("--peers", action="store_true", help="compare with the peers")
    parser.add_argument("--json", action="store_true", help="print one JSON object per line")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2.0, help="per workload and round")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--random", type=int, default=0, help="time random models beside PyTorch")
    parser.add_argument("--seed", type=int, default=0, help="of the first random model")
    parser.add_argument("--bf16", action="store_true", help="mixed precision beside PyTorch's autocast")
    parser.add_argument("--unfused", action="store_true", help="Spool runs each layer on its own")
    parser.add_argument("--avx2", action="store_true", help="hold all sides to AVX2")
    parser.add_argument("--inference", type=int, help="forward alone at this batch size, beside PyTorch")
    parser.add_argument("--memory", action="store_true", help="the memory that training adds, beside PyTorch")
    args = parser.parse_intermixed_args()

    # JAX has no setting for its thread count, so all three are confined to that many cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    os.environ.update(AVX2_ENVIRONMENT if args.avx2 else {})
    seconds = ["--seconds", str(args.seconds)]
    shared = [*seconds, "--threads", str(args.threads)]
    shared += ["--inference", str(args.inference)] if args.inference else []
    shared += ["--memory"] if args.memory else []
    spool = [args.spool_bench, "--json", *shared, "--random", str(args.random), "--seed", str(args.seed)]
    spool += [f"--{flag}" for flag in ("bf16", "unfused") if getattr(args, flag)]
    torch = [peer_python("torch"), str(HERE / "torch_steps.py"), *shared]
    modes = [mode + "+bf16" * args.bf16 for mode in ("eager", "nhwc")]
    with_jax = not (args.random or args.bf16 or args.inference or args.memory)

    times: Times = defaultdict(lambda: defaultdict(list))
    for done in range(args.rounds):
        print(f"round {done + 1} of {args.rounds}", file=sys.stderr)
        if args.memory:
            # A process each, with glibc's own settings, which give memory back soonest.
            for name in args.workloads or WORKLOADS:
                measure([*spool, name], {}, times)
                for mode in modes:
                    measure([*torch, "--modes", mode, name], {"PYTHONDONTWRITEBYTECODE": "1"}, times)
            continue
        measure([*spool, *args.workloads], {}, times)
        # PyTorch crashes on some odd convolutions in channels-last, and then keeps its other time.
        left = list(times)
        while left:
            rows = measure([*torch, "--modes", ",".join(modes), *left], PEER_ENVIRONMENT, times, True)
            del left[: math.ceil(rows / len(modes))]
        if with_jax:
            jax = [peer_python("jax"), str(HERE / "jax_steps.py"), *seconds]
            measure([*jax, *times], PEER_ENVIRONMENT, times)
    report(times, "mb" if args.memory else "ms", args.json)


if __name__ == "__main__":
    main()
