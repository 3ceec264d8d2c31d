"""Holds an ONNX operator to its signature in the declared operator set.

The signatures come from `onnx_signatures.json`, which `python -m scripts.onnx_signatures` writes, because
importing onnx takes longer than analysing most models.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

from opscope.ir import Json
from opscope.operators.shapes import Impossible, Op

_MAX_NAME = 100
_MAX_LISTED_DTYPES = 6
_NOT_NUMBERS = ("NaN", "Infinity", "-Infinity")
_KINDS = {
    "int": "an integer",
    "float": "a float",
    "string": "a string",
    "ints": "a list of integers",
    "floats": "a list of floats",
    "strings": "a list of strings",
}


class Slot(Struct, frozen=True, array_like=True):
    name: str
    # "variadic" stands for any number of one dtype, and "mixed" for any number of any that are allowed.
    use: Literal["single", "optional", "variadic", "mixed"]
    variable: str  # slots that have the same one share a dtype
    dtypes: int  # an index into Table.dtypes


class Signature(Struct, frozen=True, array_like=True):
    since: int
    # "open" takes any attribute, and "unchecked" is a runtime's addition to the standard.
    state: Literal["closed", "open", "unchecked", "removed"]
    inputs: list[Slot] = []
    input_counts: tuple[int, int] = (0, 0)
    output_counts: tuple[int, int] = (0, 0)
    attributes: dict[str, str] = {}  # the kind of each
    required: list[str] = []


class Table(Struct):
    newest: dict[str, int]  # the version of each domain
    dtypes: list[list[str]]  # "container" stands for sequences, optionals and maps
    operators: dict[str, msgspec.Raw]  # by `domain:type`, its signatures from the oldest on


@cache
def _table() -> Table:
    return msgspec.json.decode((files(__package__) / "signatures.json").read_bytes(), type=Table)


@lru_cache(maxsize=1024)
def history(domain: str, type: str) -> list[Signature]:
    listed = _table().operators.get(f"{domain}:{type}")
    return [] if listed is None else msgspec.json.decode(listed, type=list[Signature])


def is_settled(domain: str, version: int) -> bool:
    """Whether all of this operator set is known here."""
    return 0 < version <= _table().newest.get(domain, 0)


def checker() -> Callable[[Op], None]:
    """For one model. Sizes and values do not matter here, so most operators repeat an earlier one."""
    passed: set[Hashable] = set()

    def check(op: Op) -> None:
        types = [tensor and (tensor.dtype, tensor.container, tensor.shape is None) for tensor in op.inputs]
        key = (op.domain, op.type, str(op.attributes), op.calls, len(op.declared), *types)
        if key not in passed:
            _check(op)
            passed.add(key)

    return check


def _check(op: Op) -> None:
    if not op.type or any(call.role == "function" for call in op.calls):
        return
    if (op.domain, op.type) == ("", "Constant"):  # runtimes make a weight of it before they check anything
        return
    signatures = history(op.domain, op.type)
    if not is_settled(op.domain, op.version):
        if signatures:  # a later set may allow more dtypes, but hardly a mixture
            _check_shared_dtypes(op, signatures[-1])
        return
    signature = next((each for each in reversed(signatures) if each.since <= op.version), None)
    if signature is None or signature.state == "removed":
        raise Impossible("unknown-operator", _absence(op, signatures, signature))
    if signature.state != "unchecked":
        _check_attributes(op, signature)
        _check_counts(op, signature)
        _check_dtypes(op, signature)
        _check_shared_dtypes(op, signature)


def _absence(op: Op, signatures: list[Signature], removal: Signature | None) -> str:
    domain = f" of {op.domain}" if op.domain else ""
    message = f'Operator set {op.version}{domain} has no "{op.type[:_MAX_NAME]}".'
    if later := [each.since for each in signatures if each.since > op.version and each.state != "removed"]:
        return f"{message} It came with set {later[0]}."
    if homes := [domain for domain in _table().newest if domain != op.domain and history(domain, op.type)]:
        return f'{message} It belongs to the domain "{homes[0]}".'
    return f"{message} It went with set {removal.since}." if removal else message


def _check_attributes(op: Op, signature: Signature) -> None:
    subject = f"{op.type} of operator set {op.version}"
    for name, value in op.attributes.items():
        kind = signature.attributes.get(name)
        if isinstance(value, str) and value.startswith("@"):  # the call of a function may leave it out
            continue
        if kind is None and signature.state == "closed" and not name.startswith("__"):
            raise Impossible("invalid-attribute", f'{subject} has no attribute "{name[:_MAX_NAME]}".')
        if kind in _KINDS and value is not None and not _is_of_kind(value, kind):
            raise Impossible(
                "invalid-attribute", f'The attribute "{name}" of {op.type} must be {_KINDS[kind]}.'
            )
    for name in signature.required:
        if name not in op.attributes and all(call.role != name for call in op.calls):
            raise Impossible("invalid-attribute", f'{subject} needs the attribute "{name}".')


def _is_of_kind(value: Json, kind: str) -> bool:
    """The reader writes large integers and NaN as text."""
    if kind.endswith("s"):
        return isinstance(value, list) and all(_is_of_kind(item, kind[:-1]) for item in value[:1])
    if isinstance(value, str):
        return kind == "string" or (value in _NOT_NUMBERS if kind == "float" else value[-1:].isdecimal())
    return type(value).__name__ == kind


def _check_counts(op: Op, signature: Signature) -> None:
    for noun, count, (least, most) in (
        ("operand", len(op.inputs), signature.input_counts),
        ("result", op.output_count, signature.output_counts),
    ):
        if not least <= count <= most:
            bound = least if count < least else most
            limit = "" if least == most else "at least " if count < least else "at most "
            wanted = f"{limit}{bound} {noun}{'s' * (bound != 1)}"
            message = f"{op.type} of operator set {op.version} has {wanted}, but here it has {count}."
            raise Impossible("operand-count", message)
    for slot, tensor in zip(signature.inputs, op.inputs, strict=False):
        if tensor is None and slot.use == "single":
            raise Impossible("operand-count", f'The operand "{slot.name}" of {op.type} cannot be omitted.')


def _slots(listed: Sequence[Slot], count: int) -> list[Slot]:
    return [listed[min(at, len(listed) - 1)] for at in range(count if listed else 0)]


def _check_dtypes(op: Op, signature: Signature) -> None:
    for slot, tensor in zip(_slots(signature.inputs, len(op.inputs)), op.inputs, strict=False):
        allowed = _table().dtypes[slot.dtypes]
        # Where a rule has given up, a container is known only by its members' dtype.
        if tensor is None or (allowed == ["container"] and tensor.shape is None):
            continue
        given = "container" if tensor.container else tensor.dtype
        if given and given not in allowed:
            choice = f" It takes {', '.join(allowed)}." if len(allowed) <= _MAX_LISTED_DTYPES else ""
            found = f"a {tensor.container}" if tensor.container else given
            message = f'{op.type} of operator set {op.version} does not take {found} for "{slot.name}".'
            raise Impossible("unsupported-dtype", message + choice)


def _check_shared_dtypes(op: Op, signature: Signature) -> None:
    shared: dict[str, str] = {}
    for slot, tensor in zip(_slots(signature.inputs, len(op.inputs)), op.inputs, strict=False):
        if tensor and tensor.dtype and slot.use != "mixed" and slot.variable:
            first = shared.setdefault(slot.variable, tensor.dtype)
            if first != tensor.dtype:
                message = f"The operands must have one dtype, but are {first} and {tensor.dtype}."
                raise Impossible("mixed-dtypes", message)
