"""Joins the files of a split model. Any of them leads to the rest, by their names."""

from collections import Counter
from typing import NamedTuple

from opscope.checkpoints import Entry
from opscope.formats.gguf import header, tensors
from opscope.formats.gguf.header import Header
from opscope.formats.gguf.recognition import PART
from opscope.ir import ReadError, model_files
from opscope.parsing import partial
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source, reading


class Whole(NamedTuple):
    header: Header  # the first part's, which alone has the model's keys
    tensors: list[Entry]
    other_files: dict[str, int | None]  # with their sizes


def joined(source: Source) -> Whole:
    own = header.decode(lambda at, length: source.data[at : at + length], len(source.data), source.limits)
    entries = list(tensors.placed(own, None, source.for_values))
    whole = _with_others(source, own, entries) if _place(own)[1] > 1 else Whole(own, entries, {})
    for name, times in Counter(entry.name for entry in whole.tensors).most_common(1):
        if times > 1:
            raise ReadError(f"its header is damaged: {times:,} tensors are named {quoted(name)}")
    return whole


def _place(part: Header) -> tuple[int, int]:
    """Its number, from 1, and how many parts there are."""
    number, count = part.settings.get("split.no", 0), part.settings.get("split.count", 0)
    if not (isinstance(number, int) and isinstance(count, int) and 0 <= number < max(count, 1)):
        raise ReadError("its header is damaged: split.no and split.count do not fit each other")
    return number + 1, count


def _with_others(source: Source, own: Header, own_entries: list[Entry]) -> Whole:
    number, count = _place(own)
    this = f"this is part {number:,} of {count:,}"
    if source.path is None:
        raise ReadError(f"{this} of a split model; choose all its parts together, or their folder")
    named = PART.fullmatch(source.path.name)
    if not named or (int(named[2]), int(named[3])) != (number, count):
        raise ReadError(
            f"{this}, and finds the others only if it is named NAME-{number:05}-of-{count:05}.gguf"
        )
    first, entries, sizes = own, list[Entry](), dict[str, int | None]()
    for other in range(1, count + 1):
        if other == number:
            entries += own_entries
            continue
        name = f"{named[1]}-{other:05}-of-{count:05}{named[4]}"
        if (path := model_files.beside(source.path, name)) is None:
            raise ReadError(f"{this} of a split model, and its part {quoted(name)} is missing")
        try:
            with partial.open_file(path) as file:
                part = header.decode(reading(file), path.stat().st_size, source.limits)
            if _place(part) != (other, count):
                raise ReadError("its header gives it another place than its name does")
            entries += tensors.placed(part, name, source.for_values)
        except ReadError as error:
            raise type(error)(f"its part {quoted(name)}: {error.cause}") from error
        enforce(source.limits, "max_operators", len(entries))
        first, sizes[name] = part if other == 1 else first, part.size
    if (stated := first.settings.get("split.tensors.count", len(entries))) != len(entries):
        raise ReadError(
            f"its parts hold {len(entries):,} tensors and should hold {stated!s:.20}, "
            "so they are not one model's"
        )
    return Whole(first, entries, sizes)
