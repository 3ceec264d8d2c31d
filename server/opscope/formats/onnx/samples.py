"""ONNX's test data: a folder `test_data_set_0` with one message for each input and output."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from opscope.formats.programs import Data
from opscope.ir import ReadError

_FILE = re.compile(r"(?:(input|output)_(\d{1,6})|.*)\.pb", re.DOTALL)


def write(folder: Path, inputs: Mapping[str, Data], outputs: Mapping[str, Data]) -> list[Path]:
    from onnx import numpy_helper

    (folder := folder / "test_data_set_0").mkdir()
    written = []
    for kind, named in (("input", inputs), ("output", outputs)):
        for position, (name, data) in enumerate(named.items()):
            if isinstance(data, np.ndarray):
                content = numpy_helper.from_array(data, name).SerializeToString()
            elif isinstance(data, list):
                content = numpy_helper.from_list(data, name).SerializeToString()
            else:
                content = numpy_helper.from_optional(data, name).SerializeToString()
            written.append(folder / f"{kind}_{position}.pb")
            written[-1].write_bytes(content)
    return written


def read(name: str, content: bytes) -> tuple[int | None, str, Data] | None:
    match = _FILE.fullmatch(name)
    if not match or match[1] == "output":
        return None

    from onnx import TensorProto, numpy_helper

    try:
        tensor = TensorProto.FromString(content)
        if tensor.data_location or tensor.external_data:  # the library would open whatever file it names
            raise ValueError("its values lie in another file")
        return int(match[2]) if match[2] else None, tensor.name, numpy_helper.to_array(tensor)
    except Exception as error:  # the library's failures arrive as many types
        raise ReadError(f"it is not an ONNX tensor ({error!s:.200})", file=name) from None
