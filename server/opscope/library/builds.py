"""Builds under way, so that everyone who waits for the same bundle shares one."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from opscope.library.errors import UnknownModel
from opscope.pipeline.messages import FirstView, Report
from opscope.pipeline.pool import OnReport

Make = Callable[[OnReport], Coroutine[Any, Any, Path]]


class _Build:
    def __init__(self, model_id: str, make: Make) -> None:
        self.model_id = model_id
        self.report = Report("queued")
        self.first_view: asyncio.Future[FirstView] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(make(self._note))

    def _note(self, report: Report) -> None:
        self.report = report
        if report.first_view and not self.first_view.done():
            self.first_view.set_result(report.first_view)


class Builds:
    """A failure is kept until someone has waited for it, so that a broken file is read once, not twice."""

    def __init__(self) -> None:
        self._builds: dict[str, _Build] = {}

    def start(self, content: str, model_id: str, make: Make) -> _Build:
        build = self._builds.get(content)
        if build is None or build.task.done():
            build = self._builds[content] = _Build(model_id, make)
            build.task.add_done_callback(lambda task: self._finished(content, task))
        return build

    async def wait(self, content: str, model_id: str, make: Make) -> Path:
        """The build goes on if the one who waits leaves: they are likely to come back."""
        while True:
            build = self._builds.get(content) or self.start(content, model_id, make)
            await asyncio.wait([build.task])
            self._forget(content, build.task)
            if build.task.cancelled():
                raise UnknownModel
            # A failure names its model, and one with the same bytes may be another project's.
            if build.model_id == model_id or not build.task.exception():
                return build.task.result()

    async def first_view(self, content: str, model_id: str, make: Make) -> FirstView | None:
        """As soon as the build has one. None if it has ended by then, and `wait` tells how."""
        build = self._builds.get(content) or self.start(content, model_id, make)
        ends: list[asyncio.Future[Any]] = [build.first_view, build.task]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if build.task.cancelled():
            raise UnknownModel
        return None if build.task.done() else build.first_view.result()

    def report(self, content: str) -> Report | None:
        build = self._builds.get(content)
        return build.report if build and not build.task.done() else None

    def cancel(self, content: str) -> None:
        if build := self._builds.pop(content, None):
            build.task.cancel()

    def _finished(self, content: str, task: asyncio.Task[Path]) -> None:
        if task.cancelled() or not task.exception():
            self._forget(content, task)

    def _forget(self, content: str, task: asyncio.Task[Path]) -> None:
        if (build := self._builds.get(content)) and build.task is task:
            del self._builds[content]
