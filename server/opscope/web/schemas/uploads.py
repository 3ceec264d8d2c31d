"""Requests and answers of uploads that arrive in parts."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from opscope.library import edits
from opscope.library.transfer_rows import State, Transfer
from opscope.web.schemas.library import Line, Paragraphs, TagName
from opscope.web.schemas.models import ModelItem

Count = Annotated[int, Field(ge=0, le=2**53)]


class DeclaredFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=4096, description="It may hold relative folders.")
    size: Count


class NewUpload(BaseModel):
    """The labels mean what they do for `POST /api/v1/models`."""

    model_config = ConfigDict(extra="forbid")

    files: list[DeclaredFile] = Field(min_length=1, description="Their bytes are sent one after the other.")
    project: Line = ""
    name: Line = ""
    description: Paragraphs = ""
    tags: list[TagName] = Field([], max_length=edits.MOST_TAGS)
    separate: bool = False
    key: str = Field(
        "",
        max_length=255,
        description="Stands for these very bytes. With it, the caller's unfinished upload is found again.",
    )
    resumes: Line = Field("", description="A model's id: only its unfinished upload will do.")


class NewOutline(NewUpload):
    graph_only: bool = False
    pieces: list[tuple[Count, Count, Count]] = Field(description="A file's position, an offset, a length.")
    after: str = Field("", max_length=64, description="The `token` of the answer that wanted these pieces.")


class Upload(BaseModel):
    id: str
    size: int
    offset: int = Field(description="Of the next byte to send. It reaches `size` once the model is stored.")
    state: State
    failure: str | None
    model: str | None = Field(description="Its id, from when its graph can be seen.")
    expires: datetime

    @classmethod
    def of(cls, transfer: Transfer) -> Self:
        return cls(
            id=transfer.id,
            size=transfer.plan.size,
            offset=transfer.offset,
            state=transfer.state,
            failure=transfer.failure,
            model=transfer.model_id,
            expires=transfer.expires,
        )


class WantedWalk(BaseModel):
    """A protobuf message, of which all is wanted but the tensor data of more than `small_bytes`."""

    start: int
    end: int
    layout: list[dict[int, int]] = Field(
        description="For each kind of message, outermost first: by tag, a field's kind; -1 is data, -2 text."
    )


class WantedOfFile(BaseModel):
    file: int
    ranges: list[tuple[int, int]] = Field(description="Each is an offset and a length.")
    walks: list[WantedWalk]


class WantedPieces(BaseModel):
    token: str
    files: list[WantedOfFile]
    small_bytes: int
    most_bytes: int = Field(description="If the pieces come to more, send the model whole.")


class OutlineAnswer(BaseModel):
    wanted: WantedPieces | None = None
    upload: Upload | None = Field(default=None, description="Takes the whole files.")
    model: ModelItem | None = Field(default=None, description="With `graph_only`.")


class Arrival(BaseModel):
    weights: Literal["stored", "arriving", "withheld"]
    size: int
    received: int
    failure: str | None
    redrawn: bool = Field(description="The whole files gave another graph than the one shown at first.")
    is_own: bool = Field(description="The caller is its sender, and so can resume it.")
    has_folders: bool = Field(description="Its files were chosen as a folder.")
