"""Records what PyTorch computes, for peer_test.cpp to replay. See README.md."""

import argparse
import gzip
import importlib
import secrets
from pathlib import Path

import torch
from family import encode_cases

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help="by default, all")
    parser.add_argument("--large", type=Path, metavar="FOLDER", help="write a large set there")
    parser.add_argument("--rounds", type=int, default=4, help="of the large set")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="of the large set")
    flags = parser.parse_args()

    torch.set_num_threads(1)
    large = flags.large is not None
    folder, seed, rounds = (
        (flags.large, flags.seed, flags.rounds) if large else (HERE / "results", 0, 1)
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name in flags.families or sorted(path.stem for path in HERE.glob("families/*.py")):
        ops = importlib.import_module(f"families.{name}").OPS
        cases = b"".join(encode_cases(op, seed, rounds, large) for op in ops)
        size = (folder / f"{name}.gz").write_bytes(gzip.compress(cases, 1 if large else 9, mtime=0))
        print(f"{name}: {len(ops)} ops, seed {seed}, {size:,} bytes")


if __name__ == "__main__":
    main()
