"""Train the `cnn` workload's model on Fashion-MNIST in PyTorch, as `./run mnist` does in Spool."""

import argparse
import gzip
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_steps import cnn

BATCH = 64


def read_idx(path: Path, header_bytes: int) -> Tensor:
    return torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8)[header_bytes:]


def read_split(folder: Path, prefix: str) -> tuple[Tensor, Tensor]:
    images = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28)
    return images.float(), read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", 8).long()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--epochs", type=int, default=4)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    images, labels = read_split(args.data, "train")
    mean, deviation = images.mean(), images.std()
    images.sub_(mean).div_(deviation)
    model = cnn().to(memory_format=torch.channels_last)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 2e-3, args.epochs * len(labels.split(BATCH)))
    for _ in range(args.epochs):
        for batch in torch.randperm(len(labels)).split(BATCH):
            adam.zero_grad()
            F.cross_entropy(model(images[batch]), labels[batch]).backward()
            adam.step()
            schedule.step()

    images, labels = read_split(args.data, "t10k")
    model.eval()
    with torch.no_grad():
        guesses = torch.cat([model((x - mean) / deviation).argmax(1) for x in images.split(BATCH)])
    print(f"test accuracy: {(guesses == labels).float().mean():.4f}")


if __name__ == "__main__":
    main()
