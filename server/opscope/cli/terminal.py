"""Text for a terminal. Names come from models, so they are never trusted to be printable."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence

import click
import msgspec


def printable(text: str) -> str:
    """With escapes such as `\\x1b` for controls, line breaks and the marks that reorder text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, most: int) -> str:
    """Keeps the end, which is what tells one layer's name from the next."""
    text = printable(text)
    return text if len(text) <= most else "…" + text[1 - most :]


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """`alignments` has `<` or `>` for each column."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if alignment == "<" else padding + cell)
        lines.append("  ".join(cells).rstrip())
    return lines


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def write_lines(lines: Iterable[str]) -> None:
    text = "".join(printable(line) + "\n" for line in lines)
    _write(text.encode(sys.stdout.encoding, "backslashreplace"))


def write_json(document: object) -> None:
    _write(msgspec.json.encode(document) + b"\n")


def _write(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader, such as `head`, has had enough; click ends quietly
    except OSError as error:
        raise click.ClickException(f"standard output: cannot be written: {error.strerror}") from error
