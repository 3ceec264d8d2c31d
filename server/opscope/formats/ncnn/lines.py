"""Splits a `.param` into its layers."""

import re
from typing import NamedTuple

from opscope.formats.ncnn import settings
from opscope.ir import Json, ReadError
from opscope.parsing import values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.literals import literal

_ARRAY = -23300  # less a setting's number, it marks a list that starts with its length
_WORD = re.compile(r'-?[0-9]++="[^"]*+"|\S++')
_COUNT = re.compile(r"[0-9]{1,9}")
_SETTING = re.compile(r"(-?[0-9]{1,9})=(.+)")
_LISTS = {"axes", "starts", "ends", "slices", "indices", "repeats", "min_sizes", "max_sizes", "aspect_ratios"}


class Layer(NamedTuple):
    op: str
    name: str
    inputs: list[str]
    outputs: list[str]
    settings: dict[str, Json]


def parse(text: str, assembly: Assembly) -> list[Layer]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    counts = lines[1][1].split() if len(lines) > 1 else []
    if len(counts) != 2 or not all(map(_COUNT.fullmatch, counts)):
        raise ReadError("expected the numbers of layers and of blobs", lines[1][0] if counts else None)
    stated, present = int(counts[0]), len(lines) - 2
    assembly.expect_operators(present)
    layers = [_layer(line, number) for number, line in lines[2:]]
    if present < stated:
        raise ReadError(
            f"it ends after {present:,} of its {stated:,} layers, so it may be truncated", lines[-1][0]
        )
    if present > stated:
        message = f"Line {lines[1][0]} states {stated:,} layers, so ncnn loads only those of the {present:,}."
        assembly.report("layer-count", "error", message)
    if (blobs := sum(len(layer.outputs) for layer in layers)) > int(counts[1]):
        message = f"Line {lines[1][0]} states {int(counts[1]):,} blobs, but the layers make {blobs:,}."
        assembly.report("layer-count", "error", message)
    return layers


def _layer(line: str, number: int) -> Layer:
    words = _WORD.findall(line) if '"' in line else line.split()
    if words[0].startswith("pnnx."):
        raise ReadError("this is PNNX's own description; open the .ncnn.param that pnnx wrote beside it")
    if len(words) < 4 or not all(map(_COUNT.fullmatch, words[2:4])):
        raise ReadError(
            "expected a layer's type, its name, and the numbers of its inputs and outputs", number
        )
    middle = 4 + int(words[2])
    end = middle + int(words[3])
    if end > len(words) or any(map(_SETTING.fullmatch, words[4:end])):
        raise ReadError(f"{quoted(words[1])} names fewer than its {end - 4:,} inputs and outputs", number)
    named = settings.named(words[0], dict(_setting(word, number) for word in words[end:]))
    named |= {key: [named[key]] for key in _LISTS & named.keys() if not isinstance(named[key], list)}
    return Layer(words[0], words[1], words[4:middle], words[middle:end], named)


def _setting(word: str, number: int) -> tuple[int, Json]:
    if not (found := _SETTING.fullmatch(word)):
        raise ReadError(f"expected a numbered setting, such as 0=64, in the place of {quoted(word)}", number)
    key, written = int(found[1]), found[2]
    if written[0] == '"' or written[0].isalpha():
        return key, values.text(written.strip('"'))
    items = written.rstrip(",").split(",")
    if key > _ARRAY:
        return key, values.items(items, literal) if "," in written else literal(written)
    if literal(items[0]) != len(items) - 1:
        raise ReadError(f"the list {quoted(word)} does not have the length that it starts with", number)
    return _ARRAY - key, values.items(items[1:], literal)
