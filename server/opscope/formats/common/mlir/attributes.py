"""Attributes and types, from the items of a text."""

import json
import re

from opscope.formats.common.mlir import literals, types
from opscope.formats.common.mlir.document import Type
from opscope.formats.common.mlir.tokens import Item, split, symbol_name, unquoted
from opscope.ir import Json, TensorType
from opscope.parsing import values

_ALIAS = re.compile(r"[#!][\w$]++(?![.<])")
_CHOICE = re.compile(r"#\w++(?:\.\w++<|<\w++ )([A-Za-z_]\w*+)>")  # `#stablehlo<precision DEFAULT>`
_ARRAY = re.compile(r"array<(\w++)\s*+:?(.*)>", re.S)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Aliases:
    """Reads attributes and types, given the aliases that the text has defined so far."""

    def __init__(self) -> None:
        self._whole: dict[str, str] = {}
        # Abridged, since aliases of aliases can double in length with each line.
        self._short: dict[str, str] = {}
        self._values: dict[str, Json] = {}
        self._types: dict[str, Type] = {}

    def define(self, name: str, items: list[Item]) -> None:
        value, text = self.value(items), self.text(items)
        is_long = len(json.dumps(value)) > values.MAX_CHARACTERS
        self._whole[name], self._short[name] = text, values.text(text)
        self._values[name] = self._short[name] if is_long else value
        self._types.clear()

    def type(self, text: str) -> Type:
        if (found := self._types.get(text)) is None:
            found = types.parse(text, self._whole)
            if found.more or found.tensor.container:
                container = found.tensor.container and values.text(self._expanded(found.tensor.container))
                tensor = TensorType(container=container) if container else found.tensor
                found = Type(tensor, self._expanded(found.more))
            self._types[text] = found
        return found

    def dictionary(self, items: list[Item]) -> dict[str, Json]:
        return {key(run[0]): self.value(run[2:]) for run in split(items)}

    def value(self, items: list[Item]) -> Json:
        """No items are an attribute that is only present."""
        if not items:
            return True
        is_typed = len(items) == 3 and items[1].kind == ":" and items[2].kind == "word"
        kind, content, _ = items[0]
        if kind == "number" and (is_typed or len(items) == 1):
            return _number(content, types.dtype(items[2].content) if is_typed else None)
        if len(items) > 1:
            return values.text(self.text(items))
        if kind == "word":
            return self._word(content)
        if kind == "string":
            return values.text(unquoted(content))
        if kind == "symbol":
            return values.text(symbol_name(content))
        if kind == "elements":
            return literals.as_attribute(content)
        if kind == "[":
            return values.items([self.value(run) for run in split(content)], lambda value: value)
        return self.dictionary(content) if kind == "{" else values.text(self.text(items))

    def text(self, items: list[Item]) -> str:
        """The same for items that differ only in spacing and in the names of values."""
        pieces: list[str] = []
        for kind, content, _ in items:
            if kind in _CLOSING:
                piece = f"{kind}{self.text(content)}{_CLOSING[kind]}"
            elif kind == "elements":
                piece = str(literals.as_attribute(content))
            elif kind in ("region", "location"):
                continue
            else:
                piece = "%" if kind == "value" else self._expanded(content) if kind == "word" else content
            is_attached = kind == "," or (kind == "(" and pieces and pieces[-1][-1:].isalnum())
            pieces.append(piece if is_attached or not pieces else f" {piece}")
        return "".join(pieces)

    def _word(self, word: str) -> Json:
        if word in ("true", "false"):
            return word == "true"
        if word in self._values:
            return self._values[word]
        if array := _ARRAY.fullmatch(word):
            dtype = types.dtype(array[1])
            return values.items(literals.ELEMENT.findall(array[2]), lambda text: _number(text, dtype))
        choice = _CHOICE.fullmatch(word)
        return values.text(choice[1] if choice else self._expanded(word))

    def _expanded(self, word: str) -> str:
        spaced = " ".join(word.split()) if "\n" in word else word
        return (
            _ALIAS.sub(lambda found: self._short.get(found[0], found[0]), spaced) if self._short else spaced
        )


def key(item: Item) -> str:
    if item.kind == "string":
        return values.text(unquoted(item.content))
    return values.text(item.content) if isinstance(item.content, str) else item.kind


def _number(text: str, dtype: str | None) -> Json:
    try:
        return literals.number(text, dtype)
    except ValueError:
        return values.text(text)
