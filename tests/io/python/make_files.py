"""Write the files beside this one with NumPy and safetensors. ../formats_test.cpp reads them."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch

HERE = Path(__file__).parent

# Named by NumPy's code. The extremes show a wrong width, sign or byte order.
arrays = {code: np.array([np.iinfo(code).min, 1, np.iinfo(code).max], code)
          for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4")}
arrays |= {code: np.array([1, -2.5, 0.125], code) for code in ("f2", "f4", "f8")}
arrays |= {
    "u8": np.array([0, 1, 2**63 - 1], "u8"),
    "b1": np.array([True, False, True]),
    "c8": np.array([1 - 2j], "c8"),
    "scalar": np.array(7, "f4"),
    "empty": np.zeros((0, 3), "f4"),
    "größe/cube.0": np.arange(24, dtype="f4").reshape(2, 3, 4),
}
cube = arrays["größe/cube.0"]

np.savez(HERE / "stored.npz", **arrays)
np.savez_compressed(HERE / "big_endian_fortran_deflated.npz", **{
    name: x.astype(x.dtype.newbyteorder(">"), order="F") for name, x in arrays.items()})
np.savez(HERE / "pickled.npz", good=cube, bad=np.array([{"a": 1}], object))
for version in (1, 2, 3):
    with open(HERE / f"version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, cube, (version, 0))

tensors = {name: torch.from_numpy(x) for name, x in arrays.items()}
tensors["bf16"] = torch.tensor([1, -2.5, 0.125], dtype=torch.bfloat16)
safetensors.torch.save_file(tensors, HERE / "all.safetensors", {"note": "not a tensor"})

tied = torch.nn.Sequential(torch.nn.Linear(2, 2, False), torch.nn.Linear(2, 2, False),
                           torch.nn.BatchNorm1d(2))
tied[0].weight = tied[1].weight = torch.nn.Parameter(torch.tensor([[1.0, 2], [3, 4]]))
tied[2].num_batches_tracked += 5
safetensors.torch.save_model(tied, str(HERE / "tied.safetensors"))
