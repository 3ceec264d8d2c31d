"""Knows GGUF by its first bytes, and the parts of a split model by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence

from opscope.parsing.source import Source

PART = re.compile(r"(.*)-(\d{5})-of-(\d{5})(\.gguf)", re.I | re.S)


def is_gguf(source: Source) -> bool:
    return source.data[:4] == b"GGUF"


def first_part(name: str) -> str:
    part = PART.fullmatch(name)
    return f"{part[1]}-00001-of-{part[3]}{part[4]}" if part else name


def offered(names: Sequence[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in names:
        if name.lower().endswith(".gguf"):
            found[first_part(name)].append(name)
    return found
