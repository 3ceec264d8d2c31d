"""Finds the buffers that may be attention masks, since the reader places no weight in the archive."""

import math
from contextlib import suppress
from mmap import mmap
from typing import Any

from opscope.ir import Node
from opscope.parsing import masks, values, zipped


def note_reaches(
    nodes: list[Node], members: zipped.Members, data: bytes | mmap, root: str, program: str
) -> None:
    found = [
        (node.name, value)
        for node, value in masks.candidates(nodes)
        if value.data and value.data.purpose == "fixed"
    ]
    for kind in ("weights", "constants") if found else ():
        folder = f"{root}data/{kind}/"
        if (name := f"{folder}{program}_{kind}_config.json") not in members.names:
            continue
        listing: Any = members.json(name)
        for key, value in found:
            with suppress(KeyError, TypeError):  # it is in the other listing, or this one is damaged
                payload = listing["config"][key]
                member, length = folder + payload["path_name"], values.stored_bytes(value.type)
                offset = members.offset(member)
                is_plain = not payload.get("use_pickle") and _is_in_order(payload["tensor_meta"])
                if value.data and is_plain and offset is not None and length == members.size(member):
                    masks.note_reach(value, lambda start, size: data[start : start + size], offset, length)


def _is_in_order(layout: Any) -> bool:
    sizes, strides = ([each["as_int"] for each in layout[key]] for key in ("sizes", "strides"))
    return strides[-2:] == [math.prod(sizes[-1:]), 1]
