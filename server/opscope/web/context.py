"""What every route is given."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import StringConstraints

from opscope.ir import input_shapes
from opscope.library.access.accounts import Accounts
from opscope.library.access.caller import OWNER, STRANGER, Caller
from opscope.library.errors import NotFound
from opscope.library.library import Library
from opscope.library.runs import Runs
from opscope.pipeline.capacity import run_places
from opscope.pipeline.runs.local import caps_of
from opscope.settings import ServeSettings
from opscope.web.schemas.models import Example, Progress

if TYPE_CHECKING:
    from opscope.library.sketches import Sketches
    from opscope.library.transfers import Transfers

CALLER = "opscope.caller"  # the key under which the gate leaves it in the ASGI scope


@dataclass(frozen=True)
class Site:
    settings: ServeSettings
    library: Library
    examples: list[Example]
    uploads: dict[str, Progress] = field(default_factory=dict)  # those under way, by progress token

    @functools.cached_property
    def accounts(self) -> Accounts | None:
        """None unless sign-in is required."""
        return Accounts(self.library.database) if self.settings.auth else None

    @functools.cached_property
    def transfers(self) -> "Transfers":
        from opscope.library.transfers import Transfers  # late, so that a first view never waits for it

        return Transfers(self.library)

    @functools.cached_property
    def sketches(self) -> "Sketches":
        from opscope.library.sketches import Sketches  # likewise

        return Sketches(self.library)

    @functools.cached_property
    def runs(self) -> Runs:
        workers = self.settings.workers
        return Runs(self.library.values, caps_of(self.settings, workers), run_places(workers))


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _site(request: Request) -> Site:  # async, or FastAPI would send it to a thread
    return site_of(request)


TheSite = Annotated[Site, Depends(_site)]


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope.get(CALLER, STRANGER if site_of(request).accounts else OWNER)
    return caller


async def _caller(request: Request) -> Caller:
    return caller_of(request)


TheCaller = Annotated[Caller, Depends(_caller)]


async def _accounts(request: Request) -> Accounts:
    if accounts := site_of(request).accounts:
        return accounts
    raise NotFound("This server has no accounts. Start it with --auth to have them.")


TheAccounts = Annotated[Accounts, Depends(_accounts)]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


_SHAPE = r"^.{1,200}=(\[\]|([0-9]{1,12}|\?)(,([0-9]{1,12}|\?)){0,31})$"


async def _dims(
    dim: Annotated[
        list[Annotated[str, StringConstraints(pattern=r"^.{1,200}=[0-9]{1,18}$")]],
        Query(
            max_length=64,
            default_factory=list,
            description="A size for a symbol: `batch=8`. Repeat it for each.",
        ),
    ],
    shape: Annotated[
        list[Annotated[str, StringConstraints(pattern=_SHAPE)]],
        Query(
            max_length=64,
            default_factory=list,
            description="A shape for an input: `x=1,3,224,224`. `?` leaves a size open. Repeat it for each.",
        ),
    ],
) -> dict[str, int]:
    sizes = {name: int(size) for name, _, size in (text.rpartition("=") for text in dim)}
    return sizes | input_shapes.as_dims(dict(map(input_shapes.parse, shape)))


Dims = Annotated[dict[str, int], Depends(_dims)]
ModelId = Annotated[str, Path(description="A model's `id`.")]
