"""Asks for what readers will want of many partial files at once, which they would ask for file by file."""

from contextlib import suppress
from pathlib import Path

from opscope.ir import Limits
from opscope.loading.detect import HEAD_BYTES, header_of
from opscope.loading.folders import SAMPLE_BYTES
from opscope.parsing import archives, partial, partial_zips, text
from opscope.parsing.partial import Lacking, PartialFile, Watch


def survey(watch: Watch, limits: Limits) -> None:
    """Raises Lacking if anything is wanted."""
    if not watch.may_ask:
        return
    for path, file in watch.files.items():
        with suppress(Lacking, Exception):  # damage is for the reader to report
            _survey(Path(path), file, limits)
        watch.guesses = 0  # one file's zeros mislead nobody about the next
    if watch.wanted:
        raise Lacking


def _survey(path: Path, file: PartialFile, limits: Limits) -> None:
    with partial.mapped(path) as data:
        head = data[:HEAD_BYTES]
        if file.watch.guesses:
            return
        if head.startswith(archives.ZIP):
            partial_zips.want_listing(data, file)
        elif text.is_text(head):
            if not file.watch.withholds:
                file.want(0, SAMPLE_BYTES)
        elif header := header_of(path.name, head):
            header(lambda offset, length: data[offset : offset + length], file.size, limits)
