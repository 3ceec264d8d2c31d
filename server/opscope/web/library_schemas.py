"""Requests and answers about projects, and about what people attach to a model."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from opscope.bundle.views import Link

Role = Literal["viewer", "editor", "admin"]


class Project(BaseModel):
    id: str
    name: str
    description: str
    role: Role = Field(description="The caller's. Without accounts, always `admin`.")
    models: int


class ProjectList(BaseModel):
    items: list[Project]


class ProjectEdit(BaseModel):
    name: str
    description: str = ""


class ModelEdit(BaseModel):
    """What is left out stays as it is."""

    name: str | None = None
    description: str | None = None
    tags: list[str] | None = None
    project: str | None = Field(None, description="The id of the project to move it to.")


class Tag(BaseModel):
    name: str
    models: int


class NewView(BaseModel):
    name: str
    query: str = Field(description="The viewer's address after the `?`.")


class SavedView(NewView):
    id: str
    author: str | None
    deletable: bool


class NewComment(BaseModel):
    box: str = Field(description="The id of a node or scope.")
    text: str


class Comment(BaseModel):
    id: str
    author: str | None
    created: datetime
    text: str
    on: Link
    within: list[str] = Field(description="The boxes that hold it or have it as a row, outermost first.")
    deletable: bool
