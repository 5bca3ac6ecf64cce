"""Time Spool, PyTorch and JAX in turn on each workload, and print Spool's lead over the best peer.

The peers are installed from conda-forge on first use, in $SPOOL_PEERS or ~/.cache/spool-peers.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = {
    "torch": ["pytorch-cpu>=2.14", "numpy", "safetensors", "packaging"],
    "jax": ["jax>=0.10", "jaxlib=*=cpu*"],
}
# Untuned, glibc returns large blocks to the kernel after every step, which can double a peer's time.
PEER_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "MALLOC_TOP_PAD_": "268435456",
    "PYTHONDONTWRITEBYTECODE": "1",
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


def measure(command: list[str], environment: dict[str, str], times: Times) -> None:
    result = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True,
                            check=False)
    if result.returncode != 0:
        sys.exit(result.returncode)
    for line in result.stdout.splitlines():
        row = json.loads(line)
        times[row["workload"]][row.get("mode", "spool")].append(row["ms"])


def report(times: Times, as_json: bool) -> None:
    ratios = {}
    if not as_json:
        print(f"{'Spool ms':>10}{'PyTorch':>10}{'JAX':>10}{'speed-up':>10}  workload")
    for workload, runs in times.items():
        medians = {who: statistics.median(values) for who, values in runs.items()}
        spool = medians.pop("spool")
        ratios[workload] = ratio = min(medians.values()) / spool
        jax = medians.pop("jax", None)
        torch = min(medians.values())
        if as_json:
            row = {"workload": workload, "ms": spool, "pytorch_ms": torch, "jax_ms": jax}
            print(json.dumps(row | {"ratio": round(ratio, 2)}))
        else:
            jax_text = "" if jax is None else f"{jax:.4g}"
            print(f"{spool:>10.4g}{torch:>10.4g}{jax_text:>10}{ratio:>9.2f}x  {workload}")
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
    args = parser.parse_intermixed_args()

    torch, jax = peer_python("torch"), peer_python("jax")
    # JAX has no setting for its thread count, so all three are confined to that many cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    shared = ["--seconds", str(args.seconds)]
    threads = ["--threads", str(args.threads)]
    models = [*args.workloads, "--random", str(args.random), "--seed", str(args.seed)]
    times: Times = defaultdict(lambda: defaultdict(list))
    for done in range(args.rounds):
        print(f"round {done + 1} of {args.rounds}", file=sys.stderr)
        measure([args.spool_bench, "--json", *shared, *threads, *models], {}, times)
        measure([torch, str(HERE / "torch_steps.py"), *shared, *threads, *times], PEER_ENVIRONMENT, times)
        if not args.random:
            measure([jax, str(HERE / "jax_steps.py"), *shared, *times], PEER_ENVIRONMENT, times)
    report(times, args.json)


if __name__ == "__main__":
    main()
