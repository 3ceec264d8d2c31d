"""Two models as one entry, `{a}~{b}`, whose bundle holds their merged graph."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal, Protocol

from opscope.ir.original import Fetch
from opscope.library.entries import Entry
from opscope.pipeline.messages import Compare, Compared
from opscope.pipeline.pool import Pool


class Sides(Protocol):
    """Where a comparison gets each of its models."""

    async def path(self, entry: Entry) -> Path: ...

    async def local_source(self, entry: Entry, work: Path) -> tuple[Path, bool]: ...

    def fetch_for(self, entry: Entry) -> Fetch | None: ...


async def find(model_id: str, get: Callable[[str], Awaitable[Entry]]) -> Entry:
    """A model, or the comparison of two."""
    first, mark, second = model_id.partition("~")
    return of(await get(first), await get(second)) if mark else await get(model_id)


def names(a: Entry, b: Entry) -> tuple[str, str]:
    """With their versions, where a name alone may mean several uploads."""
    first, second = (
        f"{side.name} v{side.version}"
        if side.version and (side.version > 1 or a.name == b.name)
        else side.name
        for side in (a, b)
    )
    return first, second


def of(a: Entry, b: Entry) -> Entry:
    return Entry(
        id=f"{a.id}~{b.id}",
        name=" → ".join(names(a, b)),
        size=a.size + b.size,
        created=max(a.created, b.created),
        content=".".join(side.content + "h" * bool(side.origin) for side in (a, b)),  # an origin gives values
        sides=(a, b),
    )


async def build(
    bundles: Sides,
    pool: Pool,
    entry: Entry,
    target: Path,
    product: Literal["bundle", "document"],
    dims: dict[str, int],
    structure_only: bool,
) -> None:
    """`target` lies in a scratch folder, which also takes the models' files, fetched from any bucket."""
    assert entry.sides
    a, b = [
        await _compared(bundles, side, target.parent / folder)
        for side, folder in zip(entry.sides, "ab", strict=True)
    ]
    job = Compare(entry.name, (a, b), dims, product, os.fsencode(target), structure_only)
    await pool.compare(job, entry.size, [bundles.fetch_for(side) for side in entry.sides])


async def _compared(bundles: Sides, entry: Entry, work: Path) -> Compared:
    work.mkdir()
    source, alone = await bundles.local_source(entry, work)
    bundle = os.fsencode(await bundles.path(entry))
    return Compared(entry.name, bundle, os.fsencode(source), alone, bool(bundles.fetch_for(entry)))
