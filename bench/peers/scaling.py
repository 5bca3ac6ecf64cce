"""Time one and two ranks of one thread, in Spool and in PyTorch's DistributedDataParallel on Gloo.

Efficiency is the throughput of two ranks over twice that of one: with the workload's batch on each
rank, and with it split between them. One rank is a plain loop in a plain process. "Apart" is the
slower of two such processes that run at once and exchange nothing: what the machine allows.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.nn.functional as F
from compare import PEER_ENVIRONMENT
from torch_steps import WORKLOADS, make_optimizer

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
          "--mca", "oob_tcp_if_include", "lo", "-np"]
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}


def torch_rank(name: str, rows: int, steps: int, store: str) -> None:
    """Prints the mean time of a step in ms, as bench/scaling.cpp does."""
    rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", "0"))
    ranks = int(os.environ.get("OMPI_COMM_WORLD_SIZE", "1"))
    torch.set_flush_denormal(True)
    workload = WORKLOADS[name]
    model = workload.model()
    shape = (rows, *workload.shape[1:])
    xs = [torch.randint(65, shape) if workload.tokens else torch.randn(shape) for _ in range(8)]
    ys = [torch.randint(workload.classes, (x.numel() if workload.tokens else rows,)) for x in xs]
    if len(shape) == 4:  # PyTorch's faster layout.
        model = model.to(memory_format=torch.channels_last)
        xs = [x.contiguous(memory_format=torch.channels_last) for x in xs]
    if ranks > 1:
        torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
        model = torch.nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    optimizer = make_optimizer(workload, model)
    for step in range(-3, steps):
        if step <= 0:
            start = time.perf_counter()
        optimizer.zero_grad()
        F.cross_entropy(model(xs[step % 8]), ys[step % 8]).backward()
        optimizer.step()
    if rank == 0:
        print((time.perf_counter() - start) * 1e3 / steps)
    if ranks > 1:
        torch.distributed.destroy_process_group()


def milliseconds(who: str, program: str, name: str, ranks: int, rows: int, steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        job = [name, str(rows), str(steps)]
        if who == "Spool":
            command, environment = [program, *job], ENVIRONMENT
        else:
            command = [sys.executable, __file__, "--rank", *job, f"{folder}/store"]
            environment = ENVIRONMENT | PEER_ENVIRONMENT
        launcher = [*MPIRUN, str(ranks)] if ranks > 1 else []
        return float(subprocess.check_output(launcher + command, env=environment))


def milliseconds_apart(program: str, name: str, rows: int, steps: int) -> float:
    with ThreadPoolExecutor() as pool:
        return max(pool.map(lambda _: milliseconds("Spool", program, name, 1, rows, steps), range(2)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run scaling", description=__doc__)
    parser.add_argument("spool_scaling", help=argparse.SUPPRESS)
    parser.add_argument("workloads", nargs="*", default=["cnn", "resnet20"])
    parser.add_argument("--rounds", type=int, default=3, help="the median of these is shown")
    parser.add_argument("--seconds", type=float, default=0.6, help="of Spool's steps per timing")
    args = parser.parse_args()

    print(f"{'':18}{'1 rank ms':>12}{'2, each':>12}{'efficiency':>12}{'2, split':>12}{'efficiency':>12}")
    for name in args.workloads:
        batch = WORKLOADS[name].shape[0]
        rough = milliseconds("Spool", args.spool_scaling, name, 1, batch, 3)
        count = max(12, round(args.seconds * 1e3 / rough))
        steps = {"PyTorch": count // 2, "Spool": count}
        times: dict[str, list[list[float]]] = defaultdict(list)
        for _ in range(args.rounds):
            for who, count in steps.items():
                times[who].append([milliseconds(who, args.spool_scaling, name, ranks, rows, count)
                                   for ranks, rows in ((1, batch), (2, batch), (2, batch // 2))])
            times["apart"].append([times["Spool"][-1][0]] + [
                milliseconds_apart(args.spool_scaling, name, rows, steps["Spool"])
                for rows in (batch, batch // 2)])
        for who, rounds in times.items():
            one, each, split = (statistics.median(column) for column in zip(*rounds, strict=True))
            print(f"{name:10}{who:8}{one:12.2f}{each:12.2f}{one / each:12.0%}"
                  f"{split:12.2f}{one / split / 2:12.0%}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rank"]:
        torch_rank(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), sys.argv[5])
    else:
        main()
