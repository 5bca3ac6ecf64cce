"""Writes expected.inc: what PyTorch's optimizers and schedules give over 50 steps, in float64.

PyTorch has no AdaBound and no Lion, so those are written here from their papers.
"""

import math
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import optim
from torch.optim import lr_scheduler as lrs

STEPS = 50
Row = tuple[str, list[float]]


class AdaBound(optim.Optimizer):
    """Luo et al., 2019, with Adam's bias correction as in their experiments."""

    def __init__(self, params: Any, **options: Any) -> None:
        defaults = {"lr": 1e-3, "final_lr": 0.1, "gamma": 1e-3, "decay": 0, "amsbound": False}
        super().__init__(params, defaults | options)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        o = self.param_groups[0]
        for p in o["params"]:
            t, m, v, peak = self.state.get(p, (0, 0, 0, torch.zeros_like(p)))
            g = p.grad + o["decay"] * p
            t, m, v = t + 1, 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            peak = torch.maximum(peak, v) if o["amsbound"] else v
            rate = o["lr"] * math.sqrt(1 - 0.999**t) / (1 - 0.9**t) / (peak.sqrt() + 1e-8)
            lower, upper = 1 - 1 / (o["gamma"] * t + 1), 1 + 1 / (o["gamma"] * t)
            p -= rate.clamp(o["final_lr"] * lower, o["final_lr"] * upper) * m
            self.state[p] = t, m, v, peak


class Lion(optim.Optimizer):
    """Chen et al., 2023."""

    def __init__(self, params: Any, **options: Any) -> None:
        super().__init__(params, {"lr": 1e-4, "betas": (0.9, 0.99), "decay": 0} | options)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        o = self.param_groups[0]
        beta1, beta2 = o["betas"]
        for p in o["params"]:
            m = self.state.get(p, 0)
            p -= o["lr"] * (torch.sign(beta1 * m + (1 - beta1) * p.grad) + o["decay"] * p)
            self.state[p] = beta2 * m + (1 - beta2) * p.grad


def wave(start: float, *shape: int) -> torch.Tensor:
    return torch.sin(start + torch.arange(math.prod(shape))).reshape(shape)


def two_groups(p: list[torch.Tensor]) -> optim.Optimizer:
    return optim.SGD([{"params": p[:1], "lr": 0.1, "momentum": 0.5}, {"params": p[1:], "lr": 0.02}])


OPTIMIZERS: dict[str, Callable[[list[torch.Tensor]], optim.Optimizer]] = {
    "sgd": optim.SGD,
    "sgd damped": lambda p: optim.SGD(p, 0.05, 0.9, dampening=0.3, weight_decay=0.1),
    "sgd nesterov": lambda p: optim.SGD(p, 0.01, 0.8, nesterov=True, maximize=True),
    "sgd groups": two_groups,
    "adam": optim.Adam,
    "amsgrad": lambda p: optim.Adam(p, 0.05, (0.8, 0.9), 1e-3, weight_decay=0.1, amsgrad=True),
    "adamw": optim.AdamW,
    "adamw amsgrad": lambda p: optim.AdamW(p, 0.02, (0.8, 0.9), 1e-3, 0.5, True, maximize=True),
    "adabound": AdaBound,
    "amsbound": lambda p: AdaBound(p, lr=0.05, final_lr=0.2, gamma=0.05, decay=0.1, amsbound=True),
    "adagrad": optim.Adagrad,
    "adagrad decayed": lambda p: optim.Adagrad(p, 0.1, 0.05, 0.1, 0.3, 1e-3),
    "adadelta": optim.Adadelta,
    "adadelta decayed": lambda p: optim.Adadelta(p, 0.5, 0.7, 1e-3, 0.1),
    "rmsprop": optim.RMSprop,
    "rmsprop centered": lambda p: optim.RMSprop(p, 0.01, 0.9, 1e-3, 0.1, 0.5, True),
    "lion": Lion,
    "lion decayed": lambda p: Lion(p, lr=0.01, betas=(0.7, 0.9), decay=0.5),
    "muon": optim.Muon,
    "muon plain": lambda p: optim.Muon(p, 0.02, 0.3, 0.8, False, adjust_lr_fn="match_rms_adamw"),
}


def optimizers() -> Iterator[Row]:
    for name, make in OPTIMIZERS.items():
        a, b = wave(1, 3, 2).requires_grad_(), wave(8, 2, 3).requires_grad_()
        optimizer = make([a, b])
        for step in range(STEPS):
            optimizer.zero_grad()
            (torch.tanh(a @ b) - wave(step, 3, 3)).square().mean().backward()
            # Muon rounds to bfloat16 for the sake of GPUs, which would hide any small mistake.
            with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
                optimizer.step()
        yield name, torch.cat([a.flatten(), b.flatten()]).tolist()


def rosenbrock(steps: int, **options: Any) -> list[float]:
    """Where L-BFGS ends, and then how often it evaluated the loss."""
    x = wave(3, 12).requires_grad_()
    optimizer = optim.LBFGS([x], **options)
    evaluations = 0

    def closure() -> torch.Tensor:
        nonlocal evaluations
        evaluations += 1
        optimizer.zero_grad()
        loss = (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
        loss.backward()
        return loss.detach()

    for _ in range(steps):
        optimizer.step(closure)
    return [*x.tolist(), evaluations]


def lbfgs() -> Iterator[Row]:
    wolfe = {"line_search_fn": "strong_wolfe"}
    yield "lbfgs", rosenbrock(STEPS, lr=0.1, max_iter=2, max_eval=9, history_size=5)
    yield "lbfgs wolfe", rosenbrock(STEPS, max_iter=1, max_eval=9, history_size=5, **wolfe)
    yield "lbfgs wolfe short", rosenbrock(STEPS, lr=0.001, max_iter=1, max_eval=9, **wolfe)
    yield "lbfgs wolfe long", rosenbrock(STEPS, lr=300, max_iter=1, max_eval=9, **wolfe)
    yield "lbfgs defaults", rosenbrock(2, **wolfe)


def warmup_cosine(o: optim.Optimizer) -> Any:
    parts = [
        lrs.LinearLR(o, 1 / 8, total_iters=7),
        lrs.CosineAnnealingLR(o, 33, 0.01),
        lrs.LambdaLR(o, lambda _: 0.1),
    ]
    return lrs.SequentialLR(o, parts, [7, 40])


SCHEDULES: dict[str, Callable[[optim.Optimizer], Any]] = {
    "step": lambda o: lrs.StepLR(o, 12),
    "multi step": lambda o: lrs.MultiStepLR(o, [30, 5, 30], 0.5),
    "exponential": lambda o: lrs.ExponentialLR(o, 0.9),
    "linear": lrs.LinearLR,
    "linear to zero": lambda o: lrs.LinearLR(o, 0.9, 0, 40),
    "cosine": lambda o: lrs.CosineAnnealingLR(o, 30, 0.01),
    "warmup cosine": warmup_cosine,
    "lambda": lambda o: lrs.LambdaLR(o, lambda step: 1 / (2 + step)),
    "one cycle": lambda o: lrs.OneCycleLR(o, 0.5, STEPS),
    "three phases": lambda o: lrs.OneCycleLR(
        o, 0.5, STEPS, pct_start=0.25, anneal_strategy="linear", div_factor=10, three_phase=True
    ),
    "plateau": lambda o: lrs.ReduceLROnPlateau(o, patience=2, threshold=0.1),
    "plateau max": lambda o: lrs.ReduceLROnPlateau(o, "max", 0.5, 1, 0.05, "abs", 3, 0.002),
    "chained": lambda o: lrs.ChainedScheduler([lrs.LinearLR(o), lrs.ExponentialLR(o, 0.9)]),
}


def schedules() -> Iterator[Row]:
    for name, make in SCHEDULES.items():
        optimizer = optim.SGD([torch.zeros(1)], lr=0.1)
        schedule = make(optimizer)
        rates, momenta = [], []
        for step in range(STEPS):
            rates.append(optimizer.param_groups[0]["lr"])
            momenta.append(optimizer.param_groups[0]["momentum"])
            optimizer.step()
            metric = 2 + math.sin(0.7 * step) - 0.02 * step
            schedule.step(*[metric] if "plateau" in name else [])
        yield name, rates
        if any(momenta):
            yield f"{name} momentum", momenta


def main() -> None:
    torch.set_default_dtype(torch.float64)
    lines = [f"// Written by make_expected.py, with PyTorch {torch.__version__}."]
    for name, values in [*optimizers(), *lbfgs(), *schedules()]:
        numbers = ", ".join(f"{value:.12g}" for value in values)
        lines += textwrap.wrap(f'{{"{name}", {{{numbers}}}}},', 100, subsequent_indent="    ")
    Path(__file__).with_name("expected.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
