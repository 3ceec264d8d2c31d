"""Runs ONNX on onnxruntime's CPU provider. No library of custom operators is ever registered."""

import json
import os
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from opscope.formats.onnx import message, samples
from opscope.formats.onnx.cutter import CODES, SMALL_BYTES, Cutter
from opscope.formats.programs import Data, Piece, Ran, Refused
from opscope.ir import UNKNOWN, Model, Node, TensorType, Value, node_id
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import Files

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when it is imported

import onnxruntime

_OWN = "~computed~"  # ends the name of a result whose readers are fed something else
_WIDE = "~wide~"
# NumPy lacks these, so they cross the border as float32, which holds each of their values.
_NARROW = re.compile(r"bfloat16|float[468]\D.*|u?int[24]")
_SPELLINGS = {name.replace("_", "").removesuffix("fnu"): name for name in CODES if "e8m0" in name}
_SPELLINGS |= {name.replace("_", ""): name for name in CODES}
_SPELLINGS |= {"float": "float32", "double": "float64", "float4e2m1": "float4_e2m1fn", "seq": "sequence"}
_OUT_OF_MEMORY = re.compile(r"bad_alloc|Failed to allocate memory|Resource temporarily unavailable")
_SOURCE_PLACE = re.compile(r"\S*/onnxruntime/\S+\.(?:cc|h|cpp):\d+ (?:.*?\)(?: const)?(?: \[with .*?\])? )?")
_QUICK_SECONDS = 0.05  # a piece that takes less is timed twice, since a first run also warms caches
# By operator and the slot of its indices: the slot of the table. Others pick along their `axis`.
_TABLES = {("TorchEmbedding", 1): 0} | {
    (op, slot): table
    for op in ("EmbedLayerNormalization", "QEmbedLayerNormalization")
    for slot, table in ((0, 2), (1, 4), (8, 3))
}


class Runner:
    title = f"onnxruntime {onnxruntime.__version__}"

    def __init__(self, model: Model, files: Files) -> None:
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_default_logger_severity(4)  # its refusals are raised too
        self._model = model
        self._files = files
        self._cutter = Cutter(model, files)
        self._types: dict[Value, TensorType] = {}  # of results so far
        self._paths: dict[str | None, Path] = {}
        self._names = Counter(node.name for node in model.nodes if node.kind == "op")

    def run_whole(self, feeds: Mapping[Value, Data]) -> tuple[list[Data], float]:
        proto = message.new("Model")
        proto.CopyFrom(self._model.record.proto)
        proto.ClearField("training_info")
        names = [info.name for info in proto.graph.output]
        session, given = self._open(proto, feeds, self._options(optimised=True))
        start = time.perf_counter()
        return self._results(session, given, names), time.perf_counter() - start

    def run(
        self, nodes: Sequence[int], feeds: Mapping[Value, Data], wanted: Iterable[Value], timed: bool = False
    ) -> Ran:
        outputs = dict.fromkeys(wanted, UNKNOWN)
        inputs = {value: self._type_of(value, data) for value, data in feeds.items()}
        proto = self._cutter.assemble(Piece(nodes, inputs, outputs))
        operators = [index for index in nodes if self._model.nodes[index].kind == "op"]
        fed = {value.name for value in feeds}
        for node, index in zip(proto.graph.node, operators, strict=True):
            node.name = self._name(index)
            node.ClearField("metadata_props")
            node.output[:] = [name + _OWN * (name in fed) for name in node.output]
        for info in proto.graph.output:
            info.name += _OWN * (info.name in fed)
        names = [info.name for info in proto.graph.output]
        options = self._options(optimised=False)
        with _profile(options, timed) as events:
            session, given = self._open(proto, feeds, options)
            start = time.perf_counter()
            results = self._results(session, given, names)
            if timed:
                if time.perf_counter() - start < _QUICK_SECONDS:
                    self._results(session, given, names)
                events += _events(session)
        for value, info in zip(outputs, session.get_outputs(), strict=True):
            if not info.type.startswith("tensor"):
                self._types[value] = _container(info.type)
        return Ran(dict(zip(outputs, results, strict=True)), self._seconds(operators, events))

    def table_of(self, node: Node, slot: int) -> tuple[int, int] | None:
        if node.op in ("Gather", "GatherElements", "GatherBlockQuantized") and slot == 1:
            axis = node.attributes.get("axis", node.attributes.get("gather_axis", 0))
            return (0, axis) if isinstance(axis, int) else None
        return (_TABLES[node.op, slot], 0) if (node.op, slot) in _TABLES else None

    def read_sample(
        self, name: str, content: bytes, types: Sequence[TensorType]
    ) -> tuple[int | None, str, Data] | None:
        return samples.read(name, content, types)

    def _name(self, index: int) -> str:
        """One that the profile can be read by."""
        node = self._model.nodes[index]
        is_plain = self._names[node.name] == 1 and re.fullmatch(r'[^"\\\x00-\x1f]+', node.name)
        return node.name if is_plain else f"#{node_id(node)}"

    def _type_of(self, value: Value, data: Data) -> TensorType:
        """Without a shape, so that a branch which is not taken is not checked against it."""
        if value in self._types or value.type.container:
            return self._types.get(value, value.type)
        return TensorType(_dtype_of(data))

    def _options(self, optimised: bool) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Else a producer's name that begins with "ORTM" is taken for the mark of the runtime's own format.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # one result would keep all of it
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return options

    def _open(self, proto: Any, feeds: Mapping[Value, Data], options: Any) -> tuple[Any, dict[str, Data]]:
        self._place_weights(proto, options)
        given = {value.name: data for value, data in feeds.items()}
        for info in proto.graph.input:
            data = given.get(info.name)
            if isinstance(data, np.ndarray) and _NARROW.fullmatch(dtype := data.dtype.name):
                given[info.name + _WIDE] = given.pop(info.name).astype(np.float32)
                proto.graph.node.insert(0, _cast(info.name + _WIDE, info.name, dtype))
                info.name += _WIDE
                info.type.tensor_type.elem_type = CODES["float32"]
        session = self._session(proto, options)
        narrow = {
            info.name: dtype
            for info in session.get_outputs()
            if _NARROW.fullmatch(dtype := _SPELLINGS.get(info.type[len("tensor(") : -1], ""))
        }
        for info in proto.graph.output:
            if info.name in narrow:
                wide = f"{info.name}{_WIDE}{narrow[info.name]}"
                proto.graph.node.append(_cast(info.name, wide, "float32"))
                info.name = wide
                info.ClearField("type")
        return self._session(proto, options) if narrow else session, given

    def _results(self, session: Any, given: dict[str, Data], names: list[str]) -> list[Data]:
        with _refusals():
            results = session.run(None, given) if names else []
        dtypes = [info.name.partition(_WIDE)[2] for info in session.get_outputs()]
        return [
            data.astype(elements.scalar(dtype)) if dtype else data
            for data, dtype in zip(results, dtypes, strict=True)
        ]

    def _place_weights(self, proto: Any, options: Any) -> None:
        """Large ones are mapped where they lie. The runtime sees no path but those that were checked here."""
        mapped = []
        for tensor in message.tensors_in(proto):
            if span := message.detach(tensor, self._files):
                if span.length <= SMALL_BYTES:
                    message.fill(tensor, span, self._files)
                else:
                    if span.location not in self._paths:
                        self._paths[span.location] = self._files.path(span.location).resolve()
                    mapped.append((tensor, span, self._paths[span.location]))
        if mapped:
            folder = os.path.commonpath({path.parent for *_, path in mapped})
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
            for tensor, span, path in mapped:
                message.point(tensor, path.relative_to(folder).as_posix(), span.offset, span.length)

    def _session(self, proto: Any, options: Any) -> Any:
        try:
            return _load(proto, options)
        except Refused as refusal:
            bare = message.new("Model", ir_version=proto.ir_version, opset_import=proto.opset_import)
            bare.graph.name = "bare"
            bare.graph.input.add(name="x").type.tensor_type.elem_type = CODES["float32"]
            bare.graph.output.append(bare.graph.input[0])
            try:
                _load(bare, self._options(optimised=False))
            except Refused as other:
                refusal.of_any_part = other.words == refusal.words
            raise

    def _seconds(self, operators: list[int], events: list[Any]) -> dict[int, float]:
        """The quickest of each operator's runs. A call, which is run alone, has no event of its own."""
        found: dict[str, list[float]] = defaultdict(list)
        for event in events:
            found[event.get("name", "")].append(event.get("dur", 0) / 1e6)
        computing = [index for index in operators if self._model.nodes[index].op != "Constant"]
        alone = found["model_run"] if len(computing) == 1 else []
        times = {index: found[f"{self._name(index)}_kernel_time"] or alone for index in computing}
        return {index: min(each) for index, each in times.items() if each}


def _load(proto: Any, options: Any) -> Any:
    with _refusals():
        session = onnxruntime.InferenceSession(
            proto.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
        )
    session.disable_fallback()
    return session


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # its failures arrive as many types
        if _OUT_OF_MEMORY.search(words := str(error)):
            raise MemoryError from None
        words = _SOURCE_PLACE.sub("", re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", words))
        words = " ".join(words.replace(_OWN, "").replace(_WIDE, "").split())
        raise Refused(words[:2000]) from None


@contextmanager
def _profile(options: Any, wanted: bool) -> Iterator[list[Any]]:
    if not wanted:
        yield []
        return
    with tempfile.TemporaryDirectory(prefix="opscope-", ignore_cleanup_errors=True) as folder:
        options.enable_profiling, options.profile_file_prefix = True, str(Path(folder, "profile"))
        yield []


def _events(session: Any) -> list[Any]:
    """None if a name in a branch or function has broken the profile, which does not escape them."""
    try:
        events: list[Any] = json.loads(Path(session.end_profiling()).read_bytes())
    except (OSError, ValueError):
        return []
    return events


def _cast(source: str, result: str, dtype: str) -> Any:
    node = message.new("Node", op_type="Cast", input=[source], output=[result])
    node.attribute.add(name="to", i=CODES[dtype], type="INT")
    return node


def _dtype_of(data: Data) -> str:
    return "string" if data.dtype.kind in "OUS" else str(data.dtype.name)


def _container(written: str) -> TensorType:
    """From the runtime's `seq(tensor(float))`."""
    text = re.sub(r"tensor\((\w+)\)", r"\1", written).replace("(", "<").replace(")", ">")
    return TensorType(container=re.sub(r"\w+", lambda word: _SPELLINGS.get(word[0], word[0]), text))
