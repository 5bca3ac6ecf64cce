"""Time single ops in Spool and PyTorch in turn, and print PyTorch's time over Spool's.

A row is named by its family, op, size, layout and direction, as in
"reduce sum/rows large strided backward". docs/op_speed.md describes the method.
"""

import argparse
import contextlib
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from compare import HERE, PEER_ENVIRONMENT, peer_python

SIZES = ("small", "medium", "large")
LEAST_RATIO = 0.9


@dataclass
class Row:
    name: str
    counted: bool
    spool_us: float
    pytorch_us: float

    @property
    def ratio(self) -> float:
        return self.pytorch_us / self.spool_us

    def __str__(self) -> str:
        return f"{self.spool_us:>10.4g}{self.pytorch_us:>10.4g}{self.ratio:>9.2f}x  {self.name}"


@contextlib.contextmanager
def worker(command: list[str], environment: dict[str, str]) -> Iterator[Callable[[str], Any]]:
    """Gives a function that sends `command` a line and returns its answer.

    The process is stopped between answers, or its idle threads would spin on the other's cores.
    """
    # Unbound, threads that wake together often start on one core.
    with subprocess.Popen(command, env=os.environ | environment | {"OMP_PROC_BIND": "true"},
                          stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:

        def ask(line: str) -> Any:
            assert process.stdin is not None and process.stdout is not None
            print(line, file=process.stdin, flush=True)
            process.send_signal(signal.SIGCONT)
            answer = process.stdout.readline()
            if not answer:
                sys.exit(1)  # The worker has said why.
            process.send_signal(signal.SIGSTOP)
            return json.loads(answer)

        try:
            yield ask
        finally:
            process.kill()


def op_rows(args: argparse.Namespace, python: str) -> Iterator[Row]:
    shared = ["--seconds", str(args.seconds), "--threads", str(args.threads)]
    program = [str(args.programs / "spool_bench_ops"), "--rounds", str(args.rounds), *shared]
    with (tempfile.TemporaryDirectory() as folder,
          worker([*program, "--", folder, args.pattern], {}) as spool,
          worker([python, str(HERE / "torch_ops.py"), *shared], PEER_ENVIRONMENT) as torch):
        while row := spool(""):
            times = [(spool(""), torch("" if done else json.dumps(row))) for done in range(args.rounds)]
            yield Row(row["name"], row["counted"], *map(statistics.median, zip(*times, strict=True)))


def build_with_libtorch(source: Path, program: Path, prefix: Path) -> None:
    if program.exists() and program.stat().st_mtime > source.stat().st_mtime:
        return
    print(f"Building {source.name} with LibTorch", file=sys.stderr)
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++23", "-O2", "-DWITH_LIBTORCH", source,
                    f"-I{prefix}/include", f"-I{prefix}/include/torch/csrc/api/include",
                    f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ltorch_cpu", "-lc10",
                    "-o", program], check=True)


def tiny_rows(args: argparse.Namespace, python: str) -> Iterator[Row]:
    ours, theirs = args.programs / "spool_bench_tiny", args.programs / "libtorch_bench_tiny"
    build_with_libtorch(HERE.parent / "ops/tiny.cpp", theirs, Path(python).parent.parent)
    times: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    for program, environment in [(ours, {}), (theirs, PEER_ENVIRONMENT)] * args.rounds:
        output = subprocess.check_output([program], env=os.environ | environment, text=True)
        for name, microseconds in map(str.split, output.splitlines()):
            times[name][program].append(float(microseconds))
    for name, runs in times.items():
        yield Row(f"tiny {name}", False, statistics.median(runs[ours]), statistics.median(runs[theirs]))


def print_summary(rows: list[Row]) -> None:
    def mean(some: list[Row]) -> str:
        return f"{statistics.geometric_mean(row.ratio for row in some):.2f}x" if some else ""

    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: not row.counted):
        groups[row.name.split()[0] + ("" if row.counted else " (not counted)")].append(row)
    groups["all that are counted"] = counted = [row for row in rows if row.counted]
    print("\n" + "".join(f"{title:>8}" for title in ("rows", *SIZES, "all", "least")))
    for name, group in groups.items():
        if group:
            means = [mean([row for row in group if size in row.name.split()]) for size in SIZES]
            cells = (len(group), *means, mean(group), f"{min(row.ratio for row in group):.2f}x")
            print("".join(f"{cell:>8}" for cell in cells) + f"  {name}")
    slow = sorted((row for row in counted if row.ratio < LEAST_RATIO), key=lambda row: row.ratio)
    print(f"\n{len(slow)} counted rows are under {LEAST_RATIO}x", *slow, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench ops", description=__doc__)
    parser.add_argument("programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows to run")
    parser.add_argument("--json", action="store_true", help="print one JSON object per row")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.002, help="the least per row and round")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_intermixed_args()
    if args.rounds < 1 or args.threads < 1:
        parser.error("--rounds and --threads must be at least 1")
    try:
        sources = [op_rows, tiny_rows] if re.search(args.pattern, "tiny") else [op_rows]
    except re.error as error:
        parser.error(f"the pattern is not a regular expression: {error}")

    python = peer_python("torch")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    rows: list[Row] = []
    for row in (row for source in sources for row in source(args, python)):
        if not rows and not args.json:
            print(f"{'Spool us':>10}{'PyTorch':>10}{'speed-up':>10}")
        rows.append(row)
        print(json.dumps(asdict(row) | {"ratio": round(row.ratio, 2)}) if args.json else row, flush=True)
    if not rows:
        sys.exit(f"No row's name matches '{args.pattern}'.")
    if not args.json:
        print_summary(rows)


if __name__ == "__main__":
    main()
