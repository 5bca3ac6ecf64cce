"""Products, linear algebra and Fourier transforms."""

import math
from typing import Any

import torch
from draw import Draw, Values
from family import COMPLEX, INTEGERS, MODERATE, PLAIN, SINGLE_AND_DOUBLE, Op


def matrices(d: Draw, rows: int, cols: int, batch: list[int] | None = None) -> torch.Tensor:
    batch = d.integers(1, 2, d.integer(0, 2 if d.large else 1)) if batch is None else batch
    return d.tensor([*batch, rows, cols])


def square(d: Draw) -> list[Any]:
    n = d.size(2, 40)
    return [matrices(d, n, n)]


def rectangular(d: Draw) -> list[Any]:
    return [matrices(d, d.size(2, 60), d.size(2, 60))]


def regular(d: Draw, n: int, batch: list[int] | None = None) -> torch.Tensor:
    return (matrices(d, n, n, batch) / math.sqrt(n) + 5 * torch.eye(n)).to(d.dtype)


def system(d: Draw, left: bool = True) -> list[Any]:
    n, count, batch = d.size(1, 40), d.size(), d.integers(1, 2, 2)
    shape = (n, count) if left else (count, n)
    return [regular(d, n, d.broadcastable(batch)), matrices(d, *shape, d.broadcastable(batch))]


def triangular(d: Draw) -> list[Any]:
    left = d.flag()
    return [*system(d, left), d.flag(), left, d.flag()]


def solve_triangular(a: Any, b: Any, upper: bool, left: bool, unit: bool) -> Any:
    return torch.linalg.solve_triangular(a, b, upper=upper, left=left, unitriangular=unit)


def definite(d: Draw) -> list[Any]:
    a = regular(d, d.size(1, 40))
    return [a + a.mT, d.flag()]


def svd(a: torch.Tensor) -> list[torch.Tensor]:
    """Each pair of singular vectors has an arbitrary sign, which squares remove."""
    u, s, vh = torch.linalg.svd(a, full_matrices=False)
    return [u * u, s, vh * vh]


def eigh(a: torch.Tensor, upper: bool) -> list[torch.Tensor]:
    values, vectors = torch.linalg.eigh(a, "U" if upper else "L")
    return [values, vectors * vectors]


def factors(d: Draw) -> list[Any]:
    inner, batch = d.size(), d.integers(1, 2, 2)
    a = matrices(d, d.size(), inner, d.broadcastable(batch))
    return [a, matrices(d, inner, d.size(), d.broadcastable(batch))]


def equation(d: Draw) -> list[Any]:
    sizes = {letter: d.size(2, 6) for letter in "abcD"}
    batch = d.integers(1, 2, 2)
    terms, operands = [], []
    for _ in range(d.integer(1, 4 if d.large else 3)):
        letters = "".join(d.choice(*sizes) for _ in range(d.integer(0, 3 if d.large else 2)))
        cut, hidden = d.integer(0, len(letters)), d.maybe(d.broadcastable(batch))
        shape = [sizes[letter] for letter in letters]
        terms.append(letters if hidden is None else f"{letters[:cut]}...{letters[cut:]}")
        operands.append(d.tensor(shape[:cut] + (hidden or []) + shape[cut:]))
    used = [letter for letter in sizes if letter in "".join(terms)]
    kept = "".join(d.random.sample(used, d.integer(0, len(used))))
    return [",".join(terms) + d.choice("", f"->{kept}", f"->...{kept}", f"->{kept}..."), *operands]


def signal(d: Draw) -> list[Any]:
    shape = d.shape(1, 3)
    axis = d.integer(-len(shape), len(shape) - 1)
    length = d.maybe(d.integer(1, 300) if d.large else d.choice(1, 2, 5, 37))
    return [d.tensor(shape), length, axis, d.integer(0, 2)]


def fourier(name: str, dtypes: tuple[torch.dtype, ...]) -> Op:
    def transform(x: torch.Tensor, n: int | None, axis: int, norm: int) -> Any:
        return getattr(torch.fft, name)(x, n, axis, ("backward", "forward", "ortho")[norm])

    return Op(name, transform, signal, dtypes, MODERATE)


def real(name: str, function: Any, arguments: Any, slack: float = 1) -> Op:
    return Op(name, function, arguments, SINGLE_AND_DOUBLE, PLAIN, slack=slack)


OPS = [
    Op("matmul/complex", torch.matmul, factors, COMPLEX, MODERATE),
    Op("matmul/integer", torch.matmul, factors, INTEGERS, (Values.PLAIN, Values.EXTREME)),
    Op("outer", torch.outer, lambda d: [d.tensor([d.size()]), d.tensor([d.size()])]),
    Op("einsum", torch.einsum, equation, (*SINGLE_AND_DOUBLE, torch.int64, *COMPLEX), MODERATE[:2]),
    real("solve", torch.linalg.solve, system),
    real("solve_triangular", solve_triangular, triangular),
    real("inverse", torch.linalg.inv, lambda d: [regular(d, d.size(1, 40))]),
    # Random matrices can be close to singular, or have close eigenvalues.
    real("det", torch.linalg.det, lambda d: [matrices(d, n := d.size(2, 20), n)], 30),
    real("slogdet", torch.linalg.slogdet, square, 30),
    real("cholesky", lambda a, upper: torch.linalg.cholesky(a, upper=upper), definite),
    real("qr", torch.linalg.qr, rectangular, 30),
    real("svd", svd, rectangular, 100),
    real("eigh", eigh, lambda d: [*square(d), d.flag()], 100),
    fourier("fft", (*COMPLEX, torch.float32, torch.int32)),
    fourier("ifft", (*COMPLEX, torch.float32)),
    fourier("rfft", (torch.float32,)),
    fourier("irfft", (*COMPLEX, torch.float32)),
]
