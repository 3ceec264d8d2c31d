"""ONNX's test data: a folder `test_data_set_0` with one message for each input and output."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opscope.formats.programs import Data
from opscope.ir import ReadError, TensorType

_FILE = re.compile(r"(?:(input|output)_(\d{1,6})|.*)\.pb", re.DOTALL)


def write(
    folder: Path, inputs: Mapping[str, Data], outputs: Mapping[str, Data], optional: Collection[str]
) -> list[Path]:
    """`optional` names those that are of an optional type, which their values do not show."""
    from onnx import numpy_helper

    (folder := folder / "test_data_set_0").mkdir()
    written = []
    for kind, named in (("input", inputs), ("output", outputs)):
        for position, (name, data) in enumerate(named.items()):
            if name in optional or data is None:
                content = numpy_helper.from_optional(data, name).SerializeToString()
            elif isinstance(data, np.ndarray):
                content = numpy_helper.from_array(data, name).SerializeToString()
            else:
                content = numpy_helper.from_list(data, name).SerializeToString()
            written.append(folder / f"{kind}_{position}.pb")
            written[-1].write_bytes(content)
    return written


def read(name: str, content: bytes, types: Sequence[TensorType]) -> tuple[int | None, str, Data] | None:
    """A file does not say which message it holds, so the type of the input at its position does."""
    match = _FILE.fullmatch(name)
    if not match or match[1] == "output":
        return None

    from onnx import OptionalProto, SequenceProto, TensorProto

    position = int(match[2]) if match[2] else None
    container = types[at].container if (at := position or 0) < len(types) else None
    kind = (container or "tensor").partition("<")[0]
    try:
        held: Any = {"sequence": SequenceProto, "optional": OptionalProto}.get(kind, TensorProto).FromString(
            content
        )
        return position, held.name, _values_of(held)
    except Exception as error:  # the library's failures arrive as many types
        raise ReadError(f"it is not an ONNX {kind} ({error!s:.200})", file=name) from None


def _values_of(held: Any) -> Data:
    from onnx import OptionalProto, SequenceProto, numpy_helper

    if isinstance(held, OptionalProto):
        present = [field for field in ("tensor_value", "sequence_value") if held.HasField(field)]
        return _values_of(getattr(held, present[0])) if present else None
    if isinstance(held, SequenceProto):
        if held.elem_type not in (held.UNDEFINED, held.TENSOR):
            raise ValueError("it holds something other than tensors")
        return [_values_of(tensor) for tensor in held.tensor_values]
    if held.data_location or held.external_data:  # the library would open whatever file it names
        raise ValueError("its values lie in another file")
    return numpy_helper.to_array(held)
