"""Requests and answers of the HTTP API. Those about a graph's content are in `bundle.views`."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from opscope.library.access.caller import Caller, Role
from opscope.library.listing import Listed
from opscope.pipeline.messages import Report, Stage


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    title: str
    status: int
    detail: str = Field(description="One line that names the cause.")
    code: str | None = Field(default=None, description="Names the cause, for some of the library's refusals.")
    values: dict[str, str] | None = Field(default=None, description="With a `code`: what `detail` is about.")


class ModelItem(BaseModel):
    id: str
    name: str
    format: str | None = Field(description="Null for a file read in place that has not been opened yet.")
    size: int = Field(description="Bytes, of all its files.")
    ops: int | None = Field(description="Operators. Null when `format` is.")
    created: datetime = Field(description="When it was uploaded or, if read in place, last changed.")
    deletable: bool = Field(description="False for a file read in place, and for a mere viewer.")
    project: str | None = Field(description="Its project's id. Null for a file read in place.")
    project_name: str | None
    description: str
    tags: list[str]
    version: int = Field(description="Uploads of one name to one project are numbered from 1.")
    previous: str | None = Field(description="The id of the version before.")
    versions: int = Field(description="How many versions of it are outside the trash.")
    owner: str | None = Field(description="Who uploaded it, on a server with accounts.")
    origin: str | None = Field(description="Its `hf://` id with the commit, if it was opened by one.")
    weights: Literal["stored", "arriving", "withheld"] = Field(
        description="`arriving`: only the graph is here so far. `withheld`: only the graph was sent."
    )
    trashed: datetime | None
    trashed_versions: int = Field(description="How many versions went to the trash at once, with this one.")
    role: Role | None = Field(description="The caller's. Null for the holder of a share link.")

    @classmethod
    def of(cls, listed: Listed, caller: Caller) -> Self:
        entry = listed.entry
        role = caller.role(entry.project)
        if role is None:  # a share link shows the model, and nothing of its project
            listed = Listed(entry)
        return cls(
            id=entry.id,
            name=entry.name,
            format=entry.format,
            size=entry.size,
            ops=entry.ops,
            created=entry.created,
            origin=entry.origin,
            weights=entry.absent_weights or "stored",
            deletable=entry.project is not None and caller.may(entry.project, "editor"),
            project=entry.project if role else None,
            project_name=listed.project_name,
            description=listed.description,
            tags=list(listed.tags),
            version=listed.version,
            previous=listed.previous,
            versions=listed.versions,
            owner=listed.owner,
            trashed=listed.trashed,
            trashed_versions=listed.trashed_versions,
            role=role,
        )


class ModelList(BaseModel):
    items: list[ModelItem]
    total: int


class Health(BaseModel):
    status: Literal["ok"]


class Example(BaseModel):
    id: str
    before: str | None  # the model that it opens in a comparison with
    title: str
    format: str
    description: str


class StartInfo(BaseModel):
    max_file_bytes: int
    trash_days: int
    examples: list[Example]
    hub: bool


class Progress(BaseModel):
    stage: Stage | Literal["idle", "receiving", "storing"] = Field(
        description="`idle` means that nothing is under way: not yet, or not any more."
    )
    done: float | None = Field(description="The share of this stage, from 0 to 1, where it is known.")

    def follow(self, report: Report) -> None:
        self.stage, self.done = report.stage, report.done


class ScopesRequest(BaseModel):
    ids: list[str]
    deep: bool = False


class SearchRequest(BaseModel):
    q: str
    regex: bool = False


class TraceRequest(BaseModel):
    id: str
    direction: Literal["up", "down", "between"]
    to: str | None = None


class MarksRequest(BaseModel):
    """Give either `search` or `trace`."""

    scopes: list[str]
    search: SearchRequest | None = None
    trace: TraceRequest | None = None
