"""Makes ONNX's packages importable beside the newest PyTorch.

conda-forge builds the two against different releases of protobuf, so each has its own environment.
"""

import dataclasses
import importlib
import site
import sys
import sysconfig
from pathlib import Path
from typing import Any

from compare import peer_python


def adapt_old_onnxscript() -> None:
    """PyTorch 2.11 and later look for two modules where onnxscript 0.5 does not yet have them."""
    onnx_ir: Any = importlib.import_module("onnx_ir")
    if hasattr(onnx_ir, "schemas"):
        return
    schemas: Any = importlib.import_module("onnxscript.ir._schemas")

    @dataclasses.dataclass
    class OpSignature(schemas.OpSignature):
        since_version: int = 1

        @classmethod
        def from_op_schema(cls, schema: Any) -> Any:
            signature = super().from_op_schema(schema)
            return dataclasses.replace(signature, since_version=schema.since_version)

    schemas.OpSignature = OpSignature
    onnxscript: Any = importlib.import_module("onnxscript")
    onnx_ir.schemas = onnxscript.ir.schemas = schemas
    apis = "onnxscript._framework_apis"
    sys.modules[f"{apis}.torch_2_11"] = importlib.import_module(f"{apis}.torch_2_9")


prefix = Path(peer_python("onnx")).parents[1]
site.addsitedir(sysconfig.get_path("purelib", vars={"base": prefix}))
adapt_old_onnxscript()
onnx = importlib.import_module("onnx")
onnxruntime = importlib.import_module("onnxruntime")
