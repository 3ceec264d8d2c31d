"""The parts of torch.export's serialization schema that are read. A union is an object with one key."""

from typing import Any

from msgspec import Struct

Union = dict[str, Any]

_DTYPES = "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool bfloat16"
_LATE_DTYPES = "uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu uint32 uint64"
_LAYOUTS = "sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc mkldnn strided"
_MEMORY_FORMATS = "contiguous_format channels_last channels_last_3d preserve_format"

DTYPES = dict(enumerate(_DTYPES.split(), 1)) | dict(enumerate(_LATE_DTYPES.split(), 28))
ENUMS = {
    "as_scalar_type": DTYPES,
    "as_layout": dict(enumerate(_LAYOUTS.split(), 1)),
    "as_memory_format": dict(enumerate(_MEMORY_FORMATS.split(), 1)),
}


class NamedArgument(Struct):
    name: str
    arg: Union


class Node(Struct):
    target: str = ""
    inputs: list[NamedArgument] = []
    outputs: list[Union] = []
    metadata: dict[str, str] = {}
    name: str | None = None


class TensorMeta(Struct):
    dtype: int = 0
    sizes: list[Union] | None = None


class Graph(Struct):
    nodes: list[Node]
    inputs: list[Union] = []
    outputs: list[Union] = []
    tensor_values: dict[str, TensorMeta] = {}
    sym_int_values: dict[str, Union] = {}


class GraphArgument(Struct):
    name: str
    graph: Graph


class Spec(Struct):
    """What a graph's input or output is for. Each kind fills only some of the fields."""

    parameter_name: str = ""
    buffer_name: str = ""
    tensor_constant_name: str = ""
    custom_obj_name: str = ""
    user_input_name: str = ""

    @property
    def target(self) -> str:
        stored = self.parameter_name or self.buffer_name or self.tensor_constant_name or self.custom_obj_name
        return stored or self.user_input_name


class Signature(Struct):
    input_specs: list[dict[str, Spec]] = []
    output_specs: list[dict[str, Spec]] = []


class GraphModule(Struct):
    graph: Graph
    signature: Signature


class Range(Struct):
    min_val: int | None = None
    max_val: int | None = None


class Program(Struct):
    graph_module: GraphModule
    opset_version: dict[str, int] = {}
    range_constraints: dict[str, Range] = {}
    schema_version: dict[str, int] | int = 0
    torch_version: str = ""


class Payload(Struct):
    path_name: str
    tensor_meta: dict[str, Any] | None = None


class Payloads(Struct):
    config: dict[str, Payload] = {}
