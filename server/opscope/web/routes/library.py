"""Projects, and the tags used in them."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Path, Query
from sqlalchemy import Connection

from opscope.library import listing, projects, receipts
from opscope.library.access.caller import Caller, Role
from opscope.web.context import TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.schemas.library import Line, NewProject, Project, ProjectEdit, ProjectList, RequestKey, Tag

router = APIRouter(responses=documented(403, 404, 422))

ProjectId = Annotated[str, Path(description="A project's `id`.")]


@router.get("/api/v1/projects", tags=["Public"])
async def list_projects(site: TheSite, caller: TheCaller) -> ProjectList:
    """The projects in which the caller has a role, by name."""
    found = await site.library.read(projects.among, caller.projects)
    return ProjectList(items=await site.library.read(_described, found, caller))


@router.post("/api/v1/projects", status_code=201, tags=["Public"], responses=documented(409, 507))
async def create_project(site: TheSite, caller: TheCaller, body: NewProject, key: RequestKey = "") -> Project:
    """Its creator becomes its admin. Names are unique on a server, whatever their case."""
    receipt = receipts.of(key, caller.name, body)
    project = await site.library.write(projects.create_once, body.name, body.description, caller, receipt)
    return _answer(project, "admin", 0)


@router.get("/api/v1/projects/{project_id}", tags=["Public"])
async def get_project(site: TheSite, caller: TheCaller, project_id: ProjectId) -> Project:
    """One project, as the list shows it."""
    project = await site.library.read(projects.get, project_id)
    return (await site.library.read(_described, [project], caller))[0]


@router.patch("/api/v1/projects/{project_id}", tags=["Public"], responses=documented(409, 507))
async def edit_project(site: TheSite, caller: TheCaller, project_id: ProjectId, body: ProjectEdit) -> Project:
    """Change its name or description."""
    changes = body.model_dump(exclude_none=True)
    expected = changes.pop("expected")
    project = await site.library.write(projects.edit, project_id, changes, expected)
    return (await site.library.read(_described, [project], caller))[0]


@router.delete("/api/v1/projects/{project_id}", status_code=204, tags=["Public"], responses=documented(409))
async def delete_project(site: TheSite, project_id: ProjectId) -> None:
    """Refused with 409 while it holds models, even in the trash."""
    await site.library.write(projects.remove, project_id)


@router.get("/api/page/tags", tags=["Internal"])
async def list_tags(site: TheSite, caller: TheCaller, project: Annotated[Line, Query()] = "") -> list[Tag]:
    """The tags of the models that the caller may see, or of one project's."""
    within = caller.projects
    if project:
        within = frozenset([(await site.library.read(projects.find, project, caller, "viewer")).id])
    counts = await site.library.read(listing.tag_counts, within)
    return [Tag(name=name, models=count) for name, count in counts]


def _described(connection: Connection, found: Sequence[projects.Project], caller: Caller) -> list[Project]:
    counts = projects.model_counts(connection)
    return [
        _answer(project, caller.role(project.id) or "viewer", counts.get(project.id, 0)) for project in found
    ]


def _answer(project: projects.Project, role: Role, models: int) -> Project:
    return Project(
        id=project.id, name=project.name, description=project.description, role=role, models=models
    )
