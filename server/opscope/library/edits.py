"""Changing what people say about an upload, and renaming or moving a model with all its versions."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, Row, select

from opscope.library import catalogue
from opscope.library.access.caller import Caller
from opscope.library.access.errors import Invalid
from opscope.library.entries import Description
from opscope.library.errors import Conflict, check_unchanged
from opscope.library.schema import models

MOST_TAGS = 32


class Edit(Struct, frozen=True):
    changes: Mapping[str, Any]  # by field of `Description`
    expected: Mapping[str, Any] = {}  # likewise: what the caller last saw
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()
    all_versions: bool = False  # whether the others follow it to a new name or project
    merge: bool = False  # whether they may then become versions of a model that is there


def apply(connection: Connection, model_id: str, edit: Edit, caller: Caller) -> None:
    row = catalogue.find(connection, model_id)
    was = catalogue.description_of(connection, row)
    about = replace(was, **edit.changes)
    about = replace(about, tags=sorted({*about.tags, *edit.add_tags} - {*edit.remove_tags}))
    check_unchanged(asdict(was), _with_sorted_tags(edit.expected), _with_sorted_tags(edit.changes))
    if len(about.tags) > MOST_TAGS:
        raise Invalid(
            f"There can be at most {MOST_TAGS} tags. Remove some.", "too-many", field="tags", most=MOST_TAGS
        )
    if (about.name, about.project) == (was.name, was.project):
        catalogue.describe(connection, row, about, row.version)
        return
    rows = _every_version(connection, row) if edit.all_versions else [row]
    if about.project != was.project:
        catalogue.check_may_take_out(rows, caller)
    for moving, version in zip(rows, _numbers(connection, rows, about, edit), strict=True):
        own = about if moving.id == row.id else catalogue.description_of(connection, moving)
        catalogue.describe(connection, moving, replace(own, name=about.name, project=about.project), version)


def _every_version(connection: Connection, row: Row[Any]) -> Sequence[Row[Any]]:
    """Those in the trash too, or restoring one would split the model."""
    same = catalogue.named(row.project_id, row.name)
    return connection.execute(select(models).where(same).order_by(models.c.version)).all()


def _numbers(connection: Connection, rows: Sequence[Row[Any]], to: Description, edit: Edit) -> Sequence[int]:
    first = catalogue.next_version(connection, to)
    if edit.all_versions and first == 1:
        return [row.version for row in rows]
    if edit.all_versions and not edit.merge:
        raise Conflict(
            f"The project already has a model named {to.name}, perhaps in the trash. "
            "Choose another name, or merge the two.",
            "model-name-taken",
            name=to.name,
        )
    return range(first, first + len(rows))


def _with_sorted_tags(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: sorted(set(value)) if name == "tags" else value for name, value in fields.items()}
