"""Reads MLIR text into operations.

Each dialect has a syntax of its own for each operation, and only its own parser knows where one ends.
Here an operation ends where the next one seems to start. `statements` then makes sense of its items.
"""

import re

from opscope.formats.common.mlir import statements
from opscope.formats.common.mlir.attributes import Aliases
from opscope.formats.common.mlir.document import UNTYPED, Block, Document, Elements, Operation, Traits
from opscope.formats.common.mlir.locations import Locations
from opscope.formats.common.mlir.tokens import GAP, STRING, VALUE, Item, Scanner
from opscope.parsing.assembly import Assembly

_RESULT = r"%[\w$.-]++(?:\s*+:\s*+\d++)?"
_RESULTS = re.compile(rf"{_RESULT}(?:\s*+,\s*+{_RESULT})*+\s*+=")
_SURE_START = rf"""{_RESULTS.pattern}|"[\w$.]++"\s*+\(|[a-z_]\w*+\.[\w$.]++(?!<)|return\b"""
_START = rf"""(?:{_SURE_START}|[}}^]|\Z|\{{-\#|[\#!][\w$.]++\s*+=|(?:module|func|call|yield)\b
    |(?!(?:to|in|into|step)\ )[a-z_]++\ [%^])"""
_NEXT_LINE_STARTS = re.compile(rf"[ \t]*+(?://[^\n]*+)?(?:\n{GAP}{_START}|\}}|\Z)", re.VERBOSE)
_STARTS_HERE = re.compile(rf"[ \t]++(?:{_SURE_START})")
# An operation on a line of its own, and what comes after it.
_LINE = re.compile(
    rf"{GAP}(?:(%[\w$.-]++)\ =\ )?([a-z\"][^\n]{{0,1500}}+)(?=\n{GAP}(?:%[\w$.-]++\ =|{_START}))", re.VERBOSE
)
_LOCATION_ALIAS = re.compile(rf"{GAP}(#[\w$.]++) = loc\(([^\n]*)\)(?=\n|\Z)")
_ALIAS_AT_END = re.compile(r"#[\w$.]++\)")
_VALUES = re.compile(f"({VALUE})")
_GAP = re.compile(GAP)
_DICTIONARY = re.compile(
    rf"{GAP}(?:\}}|(?!(?:\w++\.)?(?:return|yield|terminator)\b)(?:[\w$.-]++|{STRING}){GAP}[=,}}])"
)
_ELEMENTS_TYPE = re.compile(r"\s*+:\s*+(?=[\w!])")
_RESOURCE = re.compile(rf'([\w$.-]++|{STRING})\s*+:\s*+"|#-\}}|{STRING}|".*|[\w$.-]++')
_UNFINISHED = frozenset({",", ":", "->", "="})
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ELEMENTS = frozenset({"dense", "dense_resource", "sparse", "opaque"})
_ALIGNMENT_DIGITS = 8  # with which a resource starts
_BATCH = 4096  # operations between two looks at the limit
_MOST_REMEMBERED = 2**16


def parse(text: str, assembly: Assembly) -> Document:
    return _Parser(text, assembly).document()


class _Parser(Scanner):
    def __init__(self, text: str, assembly: Assembly) -> None:
        super().__init__(text)
        self._assembly = assembly
        self._aliases = Aliases()
        self._locations: dict[str, str] = {}
        self._resources: dict[str, tuple[int, int]] = {}
        # Most lines repeat an earlier one but for their values' names, and are then not parsed again.
        self._seen: dict[str, Traits] = {}
        self._uncounted = 0
        self._spare_results = len(text)  # a few characters can declare any number

    def document(self) -> Document:
        operations = []
        while True:
            while alias := _LOCATION_ALIAS.match(self.text, self.at):
                self._locations[alias[1]], self.at = alias[2], alias.end()
            start = self._skip_gap()
            if start == len(self.text):
                break
            if self.sees("{-#"):
                self._read_resources()
            elif self.text[start] in "#!":
                self._read_alias()
            else:
                operations.append(self._operation(0))
        self._assembly.expect_operators(self._uncounted)
        return Document(operations, Locations(self._locations).place, self._resources)

    def _skip_gap(self) -> int:
        gap = _GAP.match(self.text, self.at)
        self.at = gap.end() if gap else self.at
        return self.at

    def _read_alias(self) -> None:
        name = self.take()
        items = self._statement(0) if self.take().kind == "=" else []
        if not items or name.kind != "word":
            raise self.error("expected an alias, such as `#name = value`", name.at)
        if items[0].kind == "location":
            self._locations[name.content] = items[0].content
        else:
            self._aliases.define(name.content, items[1:] if items[0].content == "type" else items)

    def _read_resources(self) -> None:
        text, start = self.text, self.at
        while found := _RESOURCE.search(text, self.at):
            self.at = found.end()
            if found[0] == "#-}":
                return
            if found[1] and self.sees("0x"):
                if (end := text.find('"', self.at)) < 0:
                    break
                self._resources[found[1].strip('"')] = min(self.at + 2 + _ALIGNMENT_DIGITS, end), end
                self.at = end + 1
            elif found[1]:
                self.at -= 1
                self.take()
        raise self.unclosed("{-#", start)

    def _region(self, opened: int, depth: int) -> list[Block]:
        self._assembly.check_nesting(depth)
        text, seen, match, split = self.text, self._seen, _LINE.match, _VALUES.split
        blocks = [Block("", [], [])]
        operations = blocks[0].operations
        while True:
            skeleton = None
            if line := match(text, self.at):
                result, rest = line.groups()
                body, has_location, location = rest.rpartition(" loc(")
                if has_location and _ALIAS_AT_END.fullmatch(location):
                    location = location[:-1]
                else:
                    body, location = rest, ""
                parts = split(body)
                skeleton = "%".join(parts[::2]) + ("=" if result else "")
                if traits := seen.get(skeleton):
                    operations.append(Operation(traits, [result] if result else [], parts[1::2], location))
                    self.at = line.end()
                    self._uncounted += 1
                    if self._uncounted >= _BATCH:
                        self._count()
                    continue
            start = self._skip_gap()
            if start == len(text):
                raise self.unclosed("{", opened)
            if text[start] == "}":
                self.at += 1
                return blocks if blocks[0].operations or len(blocks) == 1 else blocks[1:]
            if text[start] == "^":
                blocks.append(self._block_header(depth))
                operations = blocks[-1].operations
                continue
            operations.append(read := self._operation(depth))
            is_plain = line and self.at == line.end() and not read.regions and read.location == location
            if skeleton and is_plain and read.operands == parts[1::2] and len(seen) < _MOST_REMEMBERED:
                seen[skeleton] = read.traits

    def _count(self) -> None:
        self._assembly.expect_operators(self._uncounted)
        self._assembly.source.progress(self.at / len(self.text) / 2)
        self._uncounted = 0

    def _block_header(self, depth: int) -> Block:
        label, following = self.take(), self._item(depth)
        listed = following.content if following.kind == "(" else []
        if (self.take() if following.kind == "(" else following).kind != ":":
            raise self.error("expected `:` after a block's name and arguments", label.at)
        return Block(label.content, statements.arguments(listed, self._aliases), [])

    def _operation(self, depth: int) -> Operation:
        start, results = self.at, []
        if named := _RESULTS.match(self.text, start):
            self.at = named.end()
            for written in named[0][:-1].split(","):
                name, _, digits = (part.strip() for part in written.partition(":"))
                count = int(digits[:18] or 1)
                self._spare_results -= count
                if self._spare_results < 0:
                    raise self.error("this operation has more results than the text can describe", start)
                results += [name] if count == 1 else [f"{name}#{port}" for port in range(count)]
        name_item = self.take()
        if name_item.kind != "string" and not (name_item.kind == "word" and name_item.content[0].isalpha()):
            found = f"`{name_item.content[:40]}`" if name_item.content else "the end of the text"
            raise self.error(f"expected an operation, but found {found}", name_item.at)
        self._uncounted += 1
        if self._uncounted >= _BATCH:
            self._count()
        try:
            return statements.operation(name_item, results, self._statement(depth), self._aliases)
        except statements.Malformed as error:
            raise self.error(*error.args) from None

    def _statement(self, depth: int) -> list[Item]:
        """The items up to the next operation."""
        text, items, last = self.text, list[Item](), ""
        is_typed = False  # operations that share a line are told apart only after a type
        while last in _UNFINISHED or not (
            _NEXT_LINE_STARTS.match(text, self.at) or (is_typed and _STARTS_HERE.match(text, self.at))
        ):
            item = self._item(depth)
            if item.kind in ("end", ")", "]", "}"):
                cause = "the text ends inside" if item.kind == "end" else f"`{item.kind}` is out of place in"
                raise self.error(
                    f"{cause} this operation", items[-1].at if item.kind == "end" and items else item.at
                )
            items.append(item)
            last = item.kind
            is_typed = is_typed or last in (":", "elements", "region")
        return items

    def _item(self, depth: int) -> Item:
        item = kind, content, at = self.take()
        if kind == "word":
            if self.sees("<"):
                if content in _ELEMENTS:
                    return Item("elements", self._elements(content), at)
                self.skip_brackets()
                return Item(kind, self.text[at : self.at], at)
            if content == "loc" and self.sees("("):
                self.skip_brackets()
                return Item("location", self.text[at + 4 : self.at - 1], at)
        elif kind == "{" and not _DICTIONARY.match(self.text, self.at):
            return Item("region", self._region(at, depth + 1), at)
        elif kind in _CLOSING:
            return Item(kind, self._group(kind, at, depth + 1), at)
        elif kind == "<" and self.sees("{"):
            properties = self._item(depth + 1)
            if self.take().kind != ">":
                raise self.error("expected `>` after the properties that start here", at)
            return properties
        elif kind == "<" and not self.sees(" ") and not self.sees("="):
            self.at = at
            self.skip_brackets()
            return Item("word", self.text[at : self.at], at)
        return item

    def _group(self, opening: str, at: int, depth: int) -> list[Item]:
        self._assembly.check_nesting(depth - 1)
        items = []
        while (item := self._item(depth)).kind != _CLOSING[opening]:
            if item.kind == "end":
                raise self.unclosed(opening, at)
            if item.kind in (")", "]", "}"):
                raise self.error(
                    f"`{item.kind}` does not close the `{opening}` of line {self.line(at)}", item.at
                )
            items.append(item)
        return items

    def _elements(self, keyword: str) -> Elements:
        """The values may be most of the file, so they are neither copied nor matched by an expression."""
        text, opened = self.text, self.at
        end = text.find(">", opened)
        if end < 0:
            raise self.unclosed("<", opened)
        self.at += 1
        start = self._skip_gap()
        is_hex = keyword == "dense" and self.sees('"0x') and text.find('"', start + 1, end) == end - 1
        is_other = not is_hex and (keyword in ("sparse", "opaque") or text.find('"', start, end) >= 0)
        self.at = opened if is_other else end + 1
        if is_other:
            self.skip_brackets()
            end = self.at - 1
        type = UNTYPED
        if colon := _ELEMENTS_TYPE.match(text, self.at):
            self.at = colon.end()
            word = self.take()
            if self.sees("<"):
                self.skip_brackets()
            type = self._aliases.type(text[word.at : self.at])
        if is_hex:
            return Elements(type, "hex", text, start + 3, end - 1)
        if keyword == "dense_resource" or (
            keyword == "opaque" and text.find("elided", start, start + 20) > 0
        ):
            return Elements(type, "resource", text, start, end)
        return Elements(type, "other" if is_other else "list", text, start, end)
