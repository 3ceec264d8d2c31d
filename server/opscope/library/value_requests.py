"""Has workers read a model's weights, and match a user's data to its nodes. Answers go to `target`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opscope.export.request import Selection
from opscope.ir import ReadError
from opscope.library.bundles import Bundles
from opscope.library.entries import Entry
from opscope.library.in_place import InPlace
from opscope.library.sources import Sources
from opscope.pipeline.messages import Cut, Export, MatchData, ReadWeight, WeightAnswer
from opscope.pipeline.pool import Pool
from opscope.pipeline.runs.messages import NOT_HERE, ModelFile

if TYPE_CHECKING:
    from opscope.bundle.page_types import TreeName


class Values:
    def __init__(self, pool: Pool, bundles: Bundles, sources: Sources, in_place: InPlace) -> None:
        self._pool = pool
        self._bundles = bundles
        self._sources = sources
        self._in_place = in_place

    async def read_weight(self, entry: Entry, node: str, as_npy: bool, target: Path) -> WeightAnswer:
        entry.require_weights()
        self.check_unchanged(entry)
        if entry.path:
            source, alone = entry.path, False
        else:
            source, alone = await self._sources.for_weight(entry, node, target.parent)
        fetch = self._sources.fetch_for(entry)
        job = ReadWeight(
            entry.name, os.fsencode(source), alone, os.fsencode(target), node, as_npy, bool(fetch)
        )
        answer = await self._pool.read_weight(job, fetch)
        self.check_unchanged(entry)
        return answer

    async def match_data(self, entry: Entry, name: str, source: Path, tree: "TreeName", target: Path) -> None:
        async def match(bundle: Path) -> None:
            job = MatchData(name, os.fsencode(source), os.fsencode(bundle), tree, os.fsencode(target))
            await self._pool.match_data(job)

        await self._bundles.using(entry, match)

    async def export(self, entry: Entry, request: dict[str, Any], target: Path) -> None:
        async def write(bundle: Path) -> None:
            await self._pool.export(Export(entry.name, os.fsencode(bundle), request, os.fsencode(target)))

        await self._bundles.using(entry, write)

    async def cut(self, entry: Entry, part: Selection, dims: dict[str, int], target: Path) -> str:
        """Returns the file's extension."""
        file = await self.whole(entry, target.with_name("source"))
        job = Cut(file.name, file.source, file.alone, part, dims, os.fsencode(target))
        extension = await self._pool.cut(job, entry.size)
        self.check_unchanged(entry)
        return extension

    async def whole(self, entry: Entry, work: Path) -> ModelFile:
        """With all its weights on this machine. `work` is a folder that it may make for them."""
        entry.require_weights()
        self.check_unchanged(entry)
        if self._sources.fetch_for(entry):
            raise ReadError(NOT_HERE, file=entry.name)
        work.mkdir()
        source, alone = await self._bundles.local_source(entry, work)
        return ModelFile(entry.name, os.fsencode(source), alone)

    def check_unchanged(self, entry: Entry) -> None:
        if entry.path and self._in_place.has_changed(entry):
            raise ReadError("the file has changed since it was opened; reload the page", file=entry.name)
