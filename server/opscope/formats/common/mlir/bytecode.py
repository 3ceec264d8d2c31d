"""Reads StableHLO's portable artifacts: MLIR bytecode in the VHLO dialect.

In any other dialect the bytes of an operation's attributes mean what that dialect's own code says.
"""

from opscope.formats.common.mlir import hlo, vhlo
from opscope.formats.common.mlir.cursor import Cursor
from opscope.formats.common.mlir.document import Argument, Block, Document, Operation, Traits, Type
from opscope.formats.common.mlir.entries import Entries, Entry
from opscope.ir import Json, ReadError
from opscope.parsing.assembly import Assembly

SIGNATURE = b"ML\xefR"

_NEWEST = 6
_STRINGS, _DIALECTS, _ENTRIES, _ENTRY_SIZES, _OPERATIONS = range(5)
_PROPERTIES = 8
# The versions of the bytecode that brought each of these.
_DIALECT_VERSIONS, _NESTED_SECTIONS, _USE_ORDERS, _OPTIONAL_LOCATIONS, _OWN_PROPERTIES = range(1, 6)
# What an operation has, as bits.
_ATTRIBUTES, _RESULTS, _OPERANDS, _SUCCESSORS, _REGIONS, _USES, _HAS_PROPERTIES = (
    1 << bit for bit in range(7)
)
_SYMBOLS = ("callee", "decomposition", "called_computations")


def parse(data: bytes, assembly: Assembly) -> Document:
    return _Reader(data, assembly).document()


class _Reader:
    def __init__(self, data: bytes, assembly: Assembly) -> None:
        self._assembly = assembly
        file = Cursor(data, len(SIGNATURE), len(data))
        self._version = file.number()
        if self._version > _NEWEST:
            raise ReadError(
                f"this is version {self._version} of MLIR's bytecode; those up to {_NEWEST} are read"
            )
        self._producer = bytes(iter(file.byte, 0)).decode(errors="replace")
        self._sections = {}
        while file.at < file.end:
            kind, self._sections[kind] = file.section()
        if not self._sections.keys() >= {_STRINGS, _DIALECTS, _ENTRIES, _ENTRY_SIZES, _OPERATIONS}:
            raise file.damage("it is cut short")
        self._strings = _strings(self._sections[_STRINGS])
        dialects, self._names = self._dialects(self._sections[_DIALECTS])
        if "vhlo" not in dialects:
            raise ReadError(
                "this MLIR bytecode is not a StableHLO portable artifact, the only kind that is read; "
                "print it as text with its compiler's `opt` tool, such as mlir-opt"
            )
        self._entries = Entries(data, self._strings, *self._entry_lists(dialects))
        listed = self._sections.get(_PROPERTIES)
        self._properties = listed.listed(lambda: listed.part(listed.number())) if listed else []
        self._traits: dict[tuple[object, ...], Traits] = {}
        self._next = 0  # the number of the next value
        self._reserved = 0  # the numbers that the enclosing regions' values take

    def document(self) -> Document:
        operations = self._block(self._sections[_OPERATIONS], "", 0).operations
        for dialect in sorted(self._entries.unread):
            message = f"Some attributes of the dialect {dialect[:100]} are in a form that is not decoded."
            self._assembly.report("unreadable-attribute", "info", message)
        return Document(operations, self._entries.place, {}, self._producer)

    def _dialects(self, cursor: Cursor) -> tuple[list[str], list[str]]:
        """Their names, and those of their operations."""

        def name(is_flagged: bool) -> tuple[str, bool]:
            index, flag = cursor.flagged() if is_flagged else (cursor.number(), False)
            return cursor.among(self._strings, index)[:200], flag

        dialects, names = [], []
        for _ in range(cursor.number()):
            dialect, has_version = name(self._version >= _DIALECT_VERSIONS)
            dialects.append(dialect)
            if has_version:
                cursor.section()
        if self._version >= _OPTIONAL_LOCATIONS:
            cursor.number()
        while cursor.at < cursor.end:
            dialect = cursor.among(dialects)
            names += [
                f"{dialect}.{op}" for op, _ in cursor.listed(lambda: name(self._version >= _OWN_PROPERTIES))
            ]
        return dialects, names

    def _entry_lists(self, dialects: list[str]) -> tuple[list[Entry], list[Entry]]:
        sizes, content = self._sections[_ENTRY_SIZES], self._sections[_ENTRIES]
        attributes, _ = sizes.number(), sizes.number()
        entries = []
        while sizes.at < sizes.end:
            dialect = sizes.among(dialects)
            for size, is_encoded in sizes.listed(sizes.flagged):
                entries.append(Entry(dialect, is_encoded, content.part(size).at, content.at))
        return entries[:attributes], entries[attributes:]

    def _new_value(self) -> str:
        self._next += 1
        return f"%{self._next - 1}"

    def _region(self, cursor: Cursor, depth: int) -> list[Block]:
        self._assembly.check_nesting(depth)
        count, outer = cursor.number(), (self._next, self._reserved)
        self._next = self._reserved
        self._reserved += cursor.number() if count else 0
        blocks = [self._block(cursor, f"^bb{number}", depth) for number in range(count)]
        self._next, self._reserved = outer
        return blocks

    def _block(self, cursor: Cursor, label: str, depth: int) -> Block:
        count, has_arguments = cursor.flagged()
        arguments = cursor.listed(lambda: self._argument(cursor)) if has_arguments else []
        if has_arguments and self._version >= _USE_ORDERS and cursor.byte():
            _skip_use_orders(cursor, len(arguments))
        self._assembly.expect_operators(min(count, cursor.end - cursor.at))
        return Block(label, arguments, [self._operation(cursor, depth) for _ in range(count)])

    def _argument(self, cursor: Cursor) -> Argument:
        index, is_placed = (
            cursor.flagged() if self._version >= _OPTIONAL_LOCATIONS else (cursor.number(), True)
        )
        return Argument(
            self._new_value(), self._entries.type(cursor, index), str(cursor.number()) if is_placed else ""
        )

    def _operation(self, cursor: Cursor, depth: int) -> Operation:
        name, has, location = cursor.among(self._names), cursor.byte(), str(cursor.number())
        attributes = cursor.number() if has & _ATTRIBUTES else None
        properties = cursor.among(self._properties) if has & _HAS_PROPERTIES else None
        types = tuple(cursor.listed(lambda: self._entries.type(cursor))) if has & _RESULTS else ()
        operands = [f"%{number}" for number in cursor.listed(cursor.number)] if has & _OPERANDS else []
        if has & _SUCCESSORS:
            cursor.listed(cursor.number)
        if has & _USES:
            _skip_use_orders(cursor, len(types))
        key = name, attributes, properties, types
        if key not in self._traits:
            self._traits[key] = self._decode_traits(cursor, *key)
        operation = Operation(self._traits[key], [self._new_value() for _ in types], operands, location)
        if has & _REGIONS:
            count, is_isolated = cursor.flagged()
            inner = cursor.section()[1] if is_isolated and self._version >= _NESTED_SECTIONS else cursor
            reserved, self._reserved = self._reserved, 0 if is_isolated else self._reserved
            operation.regions = tuple(filter(None, [self._region(inner, depth + 1) for _ in range(count)]))
            self._reserved = reserved
        return operation

    def _decode_traits(
        self,
        cursor: Cursor,
        name: str,
        listed: int | None,
        properties: Cursor | None,
        types: tuple[Type, ...],
    ) -> Traits:
        entries, traits = self._entries, Traits(vhlo.stable_name(name), types)
        found: Json = {} if listed is None else entries.attribute(cursor, index=listed)
        if not isinstance(found, dict):
            raise cursor.damage("an operation's attributes are not a dictionary")
        found = dict(found)
        own = properties and Cursor(properties.data, properties.at, properties.end)
        if name == "vhlo.constant_v1":
            traits.value = entries.elements(own) if own else entries.named_elements(cursor, listed)
            found.pop("value", None)
        elif own and name in vhlo.PROPERTIES:
            found |= {key: entries.attribute(own) for key in vhlo.PROPERTIES[name]}
        elif own and name == "builtin.module":
            index, is_named = own.flagged()
            found |= {"sym_name": entries.attribute(own, index=index)} if is_named else {}
        elif own:
            entries.unread.add(name.partition(".")[0])
        for key in filter(found.__contains__, _SYMBOLS):
            named = found.pop(key)
            traits.symbols += [(key, str(each)) for each in (named if isinstance(named, list) else [named])]
        traits.attributes = {key: value for key, value in found.items() if value is not None}
        if traits.name.startswith(hlo.DIALECTS):
            hlo.normalise(traits)
        return traits


def _strings(cursor: Cursor) -> list[str]:
    """Their lengths come first, in reverse. Each ends in a zero."""
    lengths = cursor.listed(cursor.number)
    return [cursor.part(length).rest()[:-1].decode(errors="backslashreplace") for length in reversed(lengths)]


def _skip_use_orders(cursor: Cursor, values: int) -> None:
    for _ in range(cursor.number() if values > 1 else 1):
        if values > 1:
            cursor.number()
        cursor.times(cursor.flagged()[0], cursor.number)
