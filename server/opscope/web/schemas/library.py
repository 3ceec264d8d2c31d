"""Requests and answers about projects, and about what people attach to a model."""

import re
import unicodedata
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Header
from pydantic import AfterValidator, BaseModel, Field, StringConstraints
from pydantic_core import PydanticCustomError

from opscope.bundle.page_types import Link
from opscope.library.edits import MOST_TAGS

Role = Literal["viewer", "editor", "admin"]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BREAK = re.compile("[\t\n\u2028\u2029]")


def _paragraphs(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    if _CONTROL.search(text):
        raise PydanticCustomError("control", "It must not hold control characters")
    return text


def _line(text: str) -> str:
    if _BREAK.search(text):
        raise PydanticCustomError("lines", "It must be one line, without tabs")
    return _paragraphs(text)


def _trimmed(least: int, most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=least, max_length=most)


Line = Annotated[str, _trimmed(0, 255), AfterValidator(_line)]
Name = Annotated[str, _trimmed(1, 255), AfterValidator(_line)]
ShortName = Annotated[str, _trimmed(1, 100), AfterValidator(_line)]
TagName = Annotated[str, _trimmed(1, 64), AfterValidator(_line)]
Paragraphs = Annotated[str, _trimmed(0, 4000), AfterValidator(_paragraphs)]
RequestKey = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Any unique text. Sent again with it, the request answers with what it made before.",
    ),
]
_EXPECTED = "Fields as the caller last saw them. If one has changed since, the edit is refused with 409."


class Project(BaseModel):
    id: str
    name: str
    description: str
    role: Role = Field(description="The caller's. Without accounts, always `admin`.")
    models: int


class ProjectList(BaseModel):
    items: list[Project]


class NewProject(BaseModel):
    name: ShortName
    description: Paragraphs = ""


class SeenProject(BaseModel):
    name: str | None = None
    description: str | None = None


class SeenModel(SeenProject):
    tags: list[str] | None = None
    project: str | None = Field(default=None, description="Its id.")


class ProjectEdit(BaseModel):
    """What is left out stays as it is."""

    name: ShortName | None = None
    description: Paragraphs | None = None
    expected: SeenProject = Field(default_factory=SeenProject, description=_EXPECTED)


class ModelEdit(BaseModel):
    """What is left out stays as it is."""

    name: Name | None = None
    description: Paragraphs | None = None
    tags: list[TagName] | None = Field(None, max_length=MOST_TAGS)
    project: Name | None = Field(None, description="The id or name of the project to move it to.")
    add_tags: list[TagName] = Field(
        default_factory=list, max_length=MOST_TAGS, description="Beside those it has by then."
    )
    remove_tags: list[TagName] = Field(default_factory=list, max_length=MOST_TAGS)
    expected: SeenModel = Field(default_factory=SeenModel, description=_EXPECTED)


class Tag(BaseModel):
    name: str
    models: int


class NewView(BaseModel):
    name: ShortName
    query: Annotated[str, _trimmed(0, 2**15), AfterValidator(_line)] = Field(
        description="The viewer's address after the `?`."
    )


class SavedView(BaseModel):
    id: str
    name: str
    query: str
    author: str | None
    deletable: bool


class SeenBox(BaseModel):
    name: str
    op: str | None = None


class NewComment(BaseModel):
    box: str = Field(max_length=1000, description="The id of a node or scope.")
    expected: SeenBox | None = Field(default=None, description="The box as the page shows it.")
    text: Annotated[str, _trimmed(1, 4000), AfterValidator(_paragraphs)]


class Comment(BaseModel):
    id: str
    author: str | None
    created: datetime
    text: str
    on: Link
    lost: bool = Field(description="Whether its box has gone from the file. `on` then has no id.")
    within: list[str] = Field(description="The boxes that hold it or have it as a row, outermost first.")
    deletable: bool
