"""What the page is sent while a model runs."""

from typing import NotRequired

from typing_extensions import TypedDict

from opscope.running.schema import RunDiff, RunDocument


class RunParents(TypedDict):
    """For each tree, each box of the main graph with the scope that holds it."""

    full: list[tuple[str, str]]
    declared: list[tuple[str, str]]


class RunEvent(TypedDict):
    """One line of the answer. `done` is null while it waits its turn. The last has a result or an error."""

    done: NotRequired[float | None]
    error: NotRequired[str]
    run: NotRequired[RunDocument]
    diff: NotRequired[RunDiff]
    parents: NotRequired[RunParents]
