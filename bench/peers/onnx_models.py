"""Small PyTorch models of common kinds that the workloads lack. Each takes [N, 8, 16, 16]."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SHAPE = (8, 16, 16)


def block(inputs: int, outputs: int, act: type[nn.Module] = nn.ReLU, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), act())


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.top, self.middle, self.bottom = block(8, 4), block(4, 8), block(8, 16)
        self.up, self.merge = nn.ConvTranspose2d(16, 8, 2, 2), block(16, 4)
        self.head = nn.Conv2d(8, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        top = self.top(x)
        middle = self.middle(F.max_pool2d(top, 2))
        bottom = self.bottom(F.max_pool2d(middle, 2))
        merged = self.merge(torch.cat([middle, self.up(bottom)], 1))
        return self.head(torch.cat([top, F.interpolate(merged, scale_factor=2, mode="bilinear")], 1))


class InvertedResidual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.expand = nn.Sequential(block(8, 16, nn.ReLU6), block(16, 16, nn.Hardswish, groups=16))
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(16, 16, 1), nn.Hardsigmoid())
        self.project = block(16, 8, nn.Identity)

    def forward(self, x: Tensor) -> Tensor:
        wide = self.expand(x)
        return x + self.project(wide * self.gate(wide))


class VisionTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(8, 8, 4, 4)
        self.token = nn.Parameter(torch.randn(1, 1, 8))
        self.positions = nn.Parameter(torch.randn(1, 17, 8))
        layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, x: Tensor) -> Tensor:
        patches = self.patches(x).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.token.expand(x.shape[0], -1, -1), patches], 1)
        return self.encoder(tokens + self.positions)[:, 0]


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(256, 4, bidirectional=True, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.gru(x.flatten(2))[0]


def norms() -> nn.Module:
    return nn.Sequential(nn.GroupNorm(2, 8), nn.SiLU(), nn.InstanceNorm2d(8, affine=True),
                         nn.PReLU(8), nn.RMSNorm(16))


MODELS: dict[str, Callable[[], nn.Module]] = {
    "unet": UNet,
    "mobilenet": InvertedResidual,
    "vit": VisionTransformer,
    "gru": Recurrent,
    "norms": norms,
}
