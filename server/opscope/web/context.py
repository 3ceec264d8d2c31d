"""What every route is given."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path, Request

from opscope.library.library import Library
from opscope.settings import ServeSettings
from opscope.web.schemas import Example, Progress


@dataclass(frozen=True)
class Site:
    settings: ServeSettings
    library: Library
    examples: list[Example]
    uploads: dict[str, Progress] = field(default_factory=dict)  # those under way, by progress token


async def _site(request: Request) -> Site:  # async, or FastAPI would send it to a thread
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
ModelId = Annotated[str, Path(description="A model's `id`.")]
