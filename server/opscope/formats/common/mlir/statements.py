"""Makes an operation of its items, by what the syntaxes of most dialects have in common."""

from msgspec.structs import replace

from opscope.formats.common.mlir import hlo
from opscope.formats.common.mlir.attributes import Aliases, key
from opscope.formats.common.mlir.document import (
    UNTYPED,
    Argument,
    Block,
    Elements,
    Operation,
    Traits,
    Type,
    is_function,
    is_module,
)
from opscope.formats.common.mlir.tokens import Item, split, symbol_name
from opscope.ir import Json, TensorType
from opscope.parsing import values

_SHORT_NAMES = {"call": "func.call", "return": "func.return", "func": "func.func", "module": "builtin.module"}
_ALWAYS_TYPED = (*hlo.DIALECTS, "tosa.", "func.call")
_BETWEEN_REGIONS = frozenset({"cond", "do", "else", "attributes", "reducer"})
_VALUE_KEYS = ("value", "values", "initial_value")
_TYPE_STARTS = ("tensor<", "memref<", "vector<", "tuple<", "complex<", "!")
_PLAIN_DTYPES: dict[type, str] = {bool: "bool", int: "int64", float: "float64"}
# The one type that these state is their operand's.
_COMPARING = frozenset({"arith.cmpf", "arith.cmpi"})
_PICKING = frozenset({"tensor.extract", "memref.load", "affine.load"})
_MEASURING = frozenset({"tensor.dim", "memref.dim", "tensor.rank", "memref.rank"})


class Malformed(Exception):
    """With its cause, and its position in the text."""


def operation(name_item: Item, results: list[str], items: list[Item], aliases: Aliases) -> Operation:
    is_generic = name_item.kind == "string"
    name = key(name_item)
    if (
        name == "torch.operator" and items and items[0].kind == "string"
    ):  # it stands for the one that it names
        name = key(items.pop(0))
    name = _SHORT_NAMES.get(name, name)
    location = items.pop().content if items and items[-1].kind == "location" else ""
    if not is_generic and (is_function(name) or is_module(name)):
        return _definition(name, name_item.at, items, location, aliases)
    is_strict = is_generic or name.startswith(_ALWAYS_TYPED)
    before, stated, after = _around_signature(items, aliases, is_generic)
    statement = _Statement(Traits(name), aliases)
    statement.take(before)
    junk = (item for item in after if item.kind not in ("region", "(", "{", "location"))
    if is_strict and (stray := next((each for each in junk if each.content not in _BETWEEN_REGIONS), None)):
        raise Malformed(f"`{aliases.text([stray])[:40]}` is out of place after the type of {name}", stray.at)
    statement.take(after)
    traits = statement.finish(is_generic)
    traits.types = _result_types(traits, stated or statement.destinations, len(results))
    if is_strict and len(traits.types) != len(results):
        raise Malformed(f"{name} does not state one type for each of its results", name_item.at)
    may_bind = bool(statement.regions) and not is_strict
    return Operation(traits, results, statement.operands, location, tuple(statement.regions), may_bind)


def arguments(items: list[Item], aliases: Aliases) -> list[Argument]:
    """Of `%name: type {attributes} loc(…), …`."""
    return [
        Argument(
            run[0].content,
            aliases.type(run[2].content) if len(run) > 2 and run[2].kind == "word" else UNTYPED,
            run[-1].content if run[-1].kind == "location" else "",
        )
        for run in split(items)
        if run[0].kind == "value"
    ]


def _definition(name: str, at: int, items: list[Item], location: str, aliases: Aliases) -> Operation:
    """A function or a module, as its generic form would have it."""
    attributes: dict[str, Json] = {}
    listed: list[Argument] = []
    regions: tuple[list[Block], ...] = ()
    previous = Item("", "", at)
    for item in items:
        if item.kind == "symbol":
            attributes["sym_name"] = symbol_name(item.content)
        elif item.content in ("public", "private", "nested"):
            attributes["sym_visibility"] = item.content
        elif item.kind == "(" and previous.kind in ("symbol", "->"):
            each: list[list[Item]] = [
                next((part.content for part in run if part.kind == "{"), []) for run in split(item.content)
            ]
            attributes["res_attrs" if previous.kind == "->" else "arg_attrs"] = list(
                map(aliases.dictionary, each)
            )
            listed = listed if previous.kind == "->" else arguments(item.content, aliases)
        elif item.kind == "{" and previous.content == "attributes":
            attributes |= aliases.dictionary(item.content)
        elif item.kind in ("region", "{"):
            regions = (item.content if item.kind == "region" else [Block("", [], [])],)
            regions[0][0].arguments = regions[0][0].arguments or listed
        previous = item
    if (is_module(name) or listed) and not regions and attributes.get("sym_visibility") != "private":
        raise Malformed(f"this {'module' if is_module(name) else 'function'} has no body", at)
    return Operation(Traits(name, (), attributes), [], [], location, regions)


def _is_type(item: Item, aliases: Aliases) -> bool:
    if item.kind == "(":
        return all(each.kind in (",", "->") or _is_type(each, aliases) for each in item.content)
    if item.kind != "word":
        return False
    is_named = item.content.startswith(_TYPE_STARTS) or item.content == "none"
    return is_named or not aliases.type(item.content).tensor.container


def _around_signature(
    items: list[Item], aliases: Aliases, is_generic: bool
) -> tuple[list[Item], list[Type], list[Item]]:
    """The items before the types that follow `:` or `->`, the types that may be results', and the rest."""
    marks = [
        at
        for at, item in enumerate(items[:-1])
        if item.kind in (":", "->") and _is_type(items[at + 1], aliases)
    ]
    if not marks:
        return items, [], []
    colons = [at for at in marks if items[at].kind == ":"]
    first = marks[-1] if items[marks[-1]].kind == ":" or not colons else colons[-1]
    if not is_generic and first - 2 in marks and items[first - 2].kind == "->":  # `-> (f32) : i32` of a loop
        return items[: first - 2], _types(items[first - 1], aliases), items[first:]
    stated: list[Type] = []
    end = first
    while end + 1 < len(items) and _is_type(items[end + 1], aliases):
        joint = items[end]
        if joint.kind == "->" or joint.content in ("to", "into"):
            stated = []
        elif joint.kind != "," and end > first:
            break
        stated += _types(items[end + 1], aliases)
        end += 2
    return items[:first], stated, items[end:]


def _types(item: Item, aliases: Aliases) -> list[Type]:
    if item.kind == "word":
        return [aliases.type(item.content)]
    return [aliases.type(run[0].content) if run[0].kind == "word" else UNTYPED for run in split(item.content)]


def _result_types(traits: Traits, stated: list[Type], count: int) -> tuple[Type, ...]:
    if not stated and traits.value:
        stated = [traits.value.type]
    if not stated and traits.name.endswith(("constant", "constant.int", "constant.float", "constant.bool")):
        dtype = _PLAIN_DTYPES.get(type(traits.attributes.get("value")))
        stated = [Type(TensorType(dtype, ()))] if dtype else []
    if not count or len(stated) < count:
        return ()
    last = stated[-1].tensor
    if traits.name in _COMPARING:
        return (Type(replace(last, dtype="bool")),) * count
    if traits.name in _PICKING or traits.name in _MEASURING:
        return (Type(TensorType(last.dtype if traits.name in _PICKING else "int64", ())),) * count
    return tuple(stated[-count:])


class _Statement:
    """Sorts items into operands, regions and attributes. What is left over is kept as text."""

    def __init__(self, traits: Traits, aliases: Aliases) -> None:
        self._traits = traits
        self._aliases = aliases
        self._bound: list[list[Argument]] = [[]]  # for the next region, a list for each pair of brackets
        self._settings: dict[str, list[Item]] = {}  # written as `name = …` outside braces
        self._rest: list[Item] = []
        self.operands: list[str] = []
        self.regions: list[list[Block]] = []
        self.destinations: list[Type] = []  # the types in `outs(…)`

    def take(self, items: list[Item]) -> None:
        self._rest += self._sorted(items)

    def finish(self, is_generic: bool) -> Traits:
        traits, rest = self._traits, self._rest
        if traits.name.startswith(hlo.DIALECTS) and not is_generic:
            rest = hlo.read_short_form(traits, self._settings, rest, self.operands, self._aliases)
        for name, items in self._settings.items():
            traits.attributes[name] = self._aliases.value(items)
        if len(rest) == 1 and rest[0].kind in ("number", "string", "word") and not self.operands:
            traits.attributes.setdefault("value", self._aliases.value(rest))
        elif not _is_plain(rest):
            traits.attributes["syntax"] = values.text(self._aliases.text(rest))
        if traits.name.startswith(hlo.DIALECTS):
            hlo.normalise(traits)
        return traits

    def _sorted(self, items: list[Item]) -> list[Item]:
        rest: list[Item] = []
        at = 0
        while at < len(items):
            item = kind, content, position = items[at]
            at += 1
            is_assigned = at + 1 < len(items) and items[at].kind == "="
            if kind == "value" and is_assigned:
                self._bound[0].append(Argument(content))
                at += 1
            elif kind == "word" and is_assigned and (end := _end_of_setting(items, at + 1)) > at + 1:
                is_repeated = (
                    self._settings.setdefault(content, written := items[at + 1 : end]) is not written
                )
                rest += items[at - 1 : end] if is_repeated else []
                at = end
            elif kind == "region":
                self._add_region(content)
            elif kind == "{" and not any(each.kind == "value" for each in content):
                self._add_attributes(content)
            elif kind == "elements" and not self._traits.value:
                self._traits.value = content
            elif kind == "symbol":
                self._traits.symbols.append(("", symbol_name(content)))
            elif kind == "(" and self._declares(content, rest):
                self._bound.append(arguments(content, self._aliases))
            elif kind in ("(", "[", "{"):
                rest.append(Item(kind, self._sorted(self._without_types(content, rest)), position))
            elif kind != "location" and content not in _BETWEEN_REGIONS - {"reducer"}:
                self.operands += [content] if kind == "value" else []
                rest.append(item)
        return rest

    def _declares(self, items: list[Item], before: list[Item]) -> bool:
        """MLIR writes `%a: f32` for an argument, and `%a : f32` for an operand."""
        if len(items) < 3 or items[0].kind != "value" or items[1].kind != ":":
            return False
        word = before[-1].content if before and before[-1].kind == "word" else ""
        is_tight = items[1].at == items[0].at + len(items[0].content)
        return word == "reducer" or (is_tight and not word)

    def _without_types(self, items: list[Item], before: list[Item]) -> list[Item]:
        """In `ins(%a, %b : type, type)` they only repeat the operands' own."""
        colon = next((at for at, item in enumerate(items) if item.kind == ":"), 0)
        listed = [item for item in items[colon + 1 :] if item.kind != ","]
        if (
            not colon
            or items[colon - 1].kind != "value"
            or not all(_is_type(i, self._aliases) for i in listed)
        ):
            return items
        if before and before[-1].content == "outs":
            self.destinations = [type for item in listed for type in _types(item, self._aliases)]
        return items[:colon]

    def _add_region(self, blocks: list[Block]) -> None:
        assigned, *declared = self._bound
        if not blocks[0].label:
            # A reducer lists its arguments in pairs, one pair for each operand.
            columns = zip(*declared, strict=False)
            blocks[0].arguments = [*assigned, *(argument for column in columns for argument in column)]
        self.regions.append(blocks)

    def _add_attributes(self, items: list[Item]) -> None:
        traits = self._traits
        for run in split(items):
            name, written = key(run[0]), run[2:]
            kinds = [item.kind for item in written]
            if (
                kinds == ["elements"]
                and name.rpartition(".")[2] in _VALUE_KEYS
                and not self.operands
                and not traits.value
            ):
                value: Elements = written[0].content
                traits.value = value
                continue
            listed = written[0].content if kinds == ["["] else written
            if listed and all(item.kind in ("symbol", ",") for item in listed):
                traits.symbols += [(name, symbol_name(item.content)) for item in listed if item.kind != ","]
            else:
                traits.attributes[name] = self._aliases.value(written)


def _end_of_setting(items: list[Item], start: int) -> int:
    for at in range(start, len(items)):
        kind, content, _ = items[at]
        is_next_name = kind == "word" and at + 1 < len(items) and items[at + 1].kind == "="
        if kind in (",", "value", "region", "(") or (at > start and (kind == "{" or is_next_name)):
            return at
        if (kind in ("[", "{") and _has_value(content)) or (at > start and content in ("ins", "outs")):
            return at
    return len(items)


def _has_value(items: list[Item]) -> bool:
    return any(kind == "value" or (kind in ("(", "[", "{") and _has_value(inner)) for kind, inner, _ in items)


def _is_plain(items: list[Item]) -> bool:
    """Whether they only list operands."""
    return all(kind in ("value", ",") or (kind == "(" and _is_plain(inner)) for kind, inner, _ in items)
