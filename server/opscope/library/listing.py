"""Searching, sorting and paging the catalogue."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, FromClause, exists, func, select

from opscope.library import catalogue
from opscope.library.catalogue import entry_of
from opscope.library.entries import Entry
from opscope.library.names import folded
from opscope.library.schema import model_tags, models, projects

Sort = Literal["created", "name", "size", "ops", "trashed"]


class Listed(Struct, frozen=True):
    """An entry, with what only a list shows."""

    entry: Entry
    project_name: str | None = None
    description: str = ""
    tags: Sequence[str] = ()
    version: int = 1
    versions: int = 1
    previous: str | None = None
    owner: str | None = None
    trashed: datetime | None = None
    trashed_versions: int = 0


class Search(Struct, frozen=True):
    projects: Collection[str] | None = None  # None is all of them
    in_place: bool = True  # whether models in no project are wanted too
    words: Sequence[str] = ()  # case-folded
    tags: Sequence[str] = ()
    format: str = ""
    name: str | None = None
    latest: bool = False  # of each model's versions, only the newest that matches
    arriving: bool = False  # also those whose weights have not all arrived
    trashed: bool = False
    together: bool = False  # of those trashed at once, likewise
    sort: Sort = "created"
    descending: bool = True

    @property
    def wants_in_place(self) -> bool:
        return self.in_place and not (self.tags or self.trashed) and self.name is None

    def admits_in_place(self, entry: Entry) -> bool:
        text = folded(f"{entry.name}\n{entry.format or ''}")
        return self.format in ("", entry.format) and all(word in text for word in self.words)

    def rank(self, entry: Entry) -> tuple[Any, str]:
        """Orders entries outside the trash as `find` does."""
        keys = {"name": folded(entry.name), "size": entry.size, "ops": entry.ops or 0}
        return keys.get(self.sort, entry.created), entry.id


def find(connection: Connection, search: Search, count: int, skip: int) -> tuple[list[Entry], int]:
    """A page of the matches, and how many there are."""
    conditions = _conditions(models, search)
    if search.latest or search.together:
        later = models.alias()
        alike = _conditions(later, search)
        if search.trashed and not search.latest:
            alike.append(later.c.trashed == models.c.trashed)
        conditions.append(~exists().where(_same_model(later), later.c.version > models.c.version, *alike))
    if search.name is not None:
        key = models.c.version
    elif search.sort == "trashed" and not search.trashed:
        key = models.c.created
    else:
        key = models.c["folded_name" if search.sort == "name" else search.sort]
    order = [column.desc() if search.descending else column for column in (key, models.c.id)]
    ids = connection.scalars(
        select(models.c.id).where(*conditions).order_by(*order).limit(count).offset(skip)
    )
    places = {model_id: place for place, model_id in enumerate(ids)}  # so that only ids are sorted
    rows = connection.execute(select(models).where(models.c.id.in_(places)))
    entries = sorted(map(entry_of, rows), key=lambda entry: places[entry.id])
    return entries, connection.execute(
        select(func.count()).select_from(models).where(*conditions)
    ).scalar_one()


def describe(connection: Connection, entries: Sequence[Entry]) -> list[Listed]:
    uploads = [entry for entry in entries if entry.project]
    ids = [entry.id for entry in uploads]
    earlier = models.alias()
    previous = (
        select(earlier.c.id)
        .where(_same_model(earlier), earlier.c.version < models.c.version, earlier.c.trashed.is_(None))
        .where(_is_stored(earlier))
        .order_by(earlier.c.version.desc())
        .limit(1)
        .scalar_subquery()
    )
    query = select(models, projects.c.name.label("project_name"), previous.label("previous"))
    rows = {row.id: row for row in connection.execute(query.join(projects).where(models.c.id.in_(ids)))}
    tags = defaultdict(list)
    for model_id, tag in connection.execute(select(model_tags).where(model_tags.c.model_id.in_(ids))):
        tags[model_id].append(tag)
    counts = connection.execute(
        select(models.c.project_id, models.c.name, models.c.trashed, func.count())
        .where(models.c.project_id.in_({entry.project for entry in uploads}))
        .where(models.c.name.in_({entry.name for entry in uploads}))
        .group_by(models.c.project_id, models.c.name, models.c.trashed)
    )
    versions = {(project, name, trashed): count for project, name, trashed, count in counts}
    return [
        Listed(
            entry,
            row.project_name,
            row.description,
            sorted(tags[row.id]),
            row.version,
            versions.get((row.project_id, row.name, None), 0),
            row.previous,
            row.owner,
            row.trashed,
            versions.get((row.project_id, row.name, row.trashed), 0) if row.trashed else 0,
        )
        if (row := rows.get(entry.id))
        else Listed(entry)
        for entry in entries
    ]


def one(connection: Connection, model_id: str) -> Listed:
    """In the trash or not."""
    return describe(connection, [entry_of(catalogue.find(connection, model_id, trashed_too=True))])[0]


def tag_counts(connection: Connection, within: Collection[str] | None) -> list[tuple[str, int]]:
    shown = select(models.c.id).where(*_conditions(models, Search(within, arriving=True)))
    # As a join, SQLite would look up each tag's model in turn, which takes twice as long.
    query = select(model_tags.c.tag, func.count()).where(model_tags.c.model_id.in_(shown))
    return sorted((tag, count) for tag, count in connection.execute(query.group_by(model_tags.c.tag)))


def _same_model(other: FromClause) -> ColumnElement[bool]:
    return (other.c.project_id == models.c.project_id) & (other.c.name == models.c.name)


def _is_stored(table: FromClause) -> ColumnElement[bool]:
    return table.c.absent_weights.is_distinct_from("arriving")


def _conditions(table: FromClause, search: Search) -> list[ColumnElement[bool]]:
    row = table.c
    conditions: list[ColumnElement[bool]] = [
        row.trashed.is_not(None) if search.trashed else row.trashed.is_(None)
    ]
    if search.projects is not None:
        conditions.append(row.project_id.in_(search.projects))
    if not search.arriving:
        conditions.append(_is_stored(table))
    if search.format:
        conditions.append(row.format == search.format)
    if search.name is not None:
        conditions.append(row.name == search.name)
    conditions += [row.folded_text.contains(word, autoescape=True) for word in search.words]
    conditions += [
        exists().where(model_tags.c.model_id == row.id, model_tags.c.tag == tag) for tag in search.tags
    ]
    return conditions
