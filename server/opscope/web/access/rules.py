"""Who may use each route. On a server with accounts, a route that is missing here is refused."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from opscope.library.access.caller import Role

MODEL_PARAMETERS = ("model_id", "other_id")
PROJECT_PARAMETER = "project_id"
SMALL_BODY, ORDINARY_BODY, LARGE_BODY = 2**16, 2**20, 2**24
OUTLINE_BODY = 2**26 + LARGE_BODY  # the pieces, and the list of them


class Rule(NamedTuple):
    # open: nobody is even looked up. guest: an account, or a share link to each model in the path.
    who: Literal["open", "anyone", "guest", "account", "administrator"]
    role: Role = "viewer"  # needed for each model and project in the path
    body: int | None = ORDINARY_BODY  # the most bytes; None where the route streams it under its own limit
    lane: Literal["uploads", "jobs"] | None = None  # for routes that occupy a worker; see access_lanes
    page: bool = False  # a stranger is led to the sign-in page

    def lane_for(self, query: Mapping[str, str]) -> str | None:
        """Each new size for a symbol is a new analysis, whichever route asks for it."""
        return self.lane or ("jobs" if self.who == "guest" and "dim" in query else None)


_OPEN = Rule("open", body=SMALL_BODY)
_ANYONE = Rule("anyone", body=SMALL_BODY)
_GRAPH = Rule("guest", body=LARGE_BODY)
_GRAPH_JOB = Rule("guest", body=LARGE_BODY, lane="jobs")
_ACCOUNT = _VIEWER = Rule("account")
_EDITOR = Rule("account", "editor")
_RUN = Rule("account", "editor", body=None, lane="uploads")
_PROJECT_ADMIN = Rule("account", "admin")
_ADMINISTRATOR = Rule("administrator")

RULES: dict[str, Rule] = {
    # Pages
    "GET /": Rule("account", page=True),
    "GET /models": Rule("account", page=True),
    "GET /models/{model_id}": Rule("guest", page=True),
    "GET /compare/{model_id}/{other_id}": Rule("account", page=True),
    "GET /settings": Rule("account", page=True),
    "GET /sign-in": _ANYONE,
    "GET /sign-in/sso": _OPEN,
    "GET /sign-in/sso/callback": _OPEN,
    "GET /setup": _OPEN,
    "GET /shared": _OPEN,
    "GET /shared/{secret}": _OPEN,
    "GET /static": _OPEN,
    "GET /docs": _OPEN,
    "GET /openapi.json": _OPEN,
    # Operations
    "GET /healthz": _OPEN,
    "GET /readyz": _OPEN,
    "GET /metrics": _ACCOUNT,
    # Models. Lists, and ids in a query or a body, are checked by their routes.
    "GET /api/v1/schemas/graph": _ACCOUNT,
    "GET /api/v1/models": _ACCOUNT,
    "POST /api/v1/models": Rule("account", body=None, lane="uploads"),
    "POST /api/v1/outlines": Rule("account", body=OUTLINE_BODY, lane="uploads"),
    "OPTIONS /api/v1/uploads": _OPEN,
    "POST /api/v1/uploads": Rule("account", body=LARGE_BODY),
    # Only its sender finds an upload, which the routes check.
    "GET /api/v1/uploads/{upload_id}": _ACCOUNT,
    "PATCH /api/v1/uploads/{upload_id}": Rule("account", body=None, lane="uploads"),
    "POST /api/v1/uploads/{upload_id}": Rule("account", body=None, lane="uploads"),
    "DELETE /api/v1/uploads/{upload_id}": _ACCOUNT,
    "POST /api/v1/imports": Rule("account", body=SMALL_BODY, lane="uploads"),
    "GET /api/v1/models/{model_id}": _GRAPH,
    "PATCH /api/v1/models/{model_id}": _EDITOR,
    "DELETE /api/v1/models/{model_id}": _EDITOR,
    "POST /api/v1/models/{model_id}/restore": _EDITOR,
    "GET /api/v1/models/{model_id}/versions": _VIEWER,
    "GET /api/v1/models/{model_id}/file": _VIEWER,
    "GET /api/v1/models/{model_id}/graph": _GRAPH_JOB,
    "GET /api/v1/models/{model_id}/figure": _GRAPH_JOB,
    "GET /api/v1/models/{model_id}/summary": _GRAPH_JOB,
    "GET /api/v1/models/{model_id}/check": _GRAPH_JOB,
    "GET /api/v1/models/{model_id}/weights/{node}": _GRAPH_JOB,
    "GET /api/v1/models/{model_id}/weights/{node}/npy": Rule("account", lane="jobs"),
    "GET /api/v1/models/{model_id}/diff/{other_id}": Rule("account", lane="jobs"),
    "GET /api/v1/models/{model_id}/cut": Rule("account", lane="jobs"),  # it holds weights
    # Running. The routes also ask whether the operator allows it.
    "POST /api/v1/models/{model_id}/run": _RUN,
    "POST /api/v1/models/{model_id}/run/case": _RUN,
    "POST /api/v1/models/{model_id}/run/diff/{other_id}": _RUN,
    "POST /api/page/models/{model_id}/run": _RUN,
    # The viewer
    "GET /api/page/models/{model_id}/overview": _GRAPH,
    "GET /api/page/models/{model_id}/analysis": _GRAPH_JOB,
    "GET /api/page/models/{model_id}/arrival": _GRAPH,
    "GET /api/page/models/{model_id}/scan": _GRAPH,  # one job for each model, whoever asks
    "POST /api/page/models/{model_id}/scopes": _GRAPH,
    "GET /api/page/models/{model_id}/details": _GRAPH,
    "GET /api/page/models/{model_id}/tensor": _GRAPH,
    "GET /api/page/models/{model_id}/search": _GRAPH,
    "POST /api/page/models/{model_id}/marks": _GRAPH,
    "GET /api/page/models/{model_id}/documentation": _GRAPH,
    "GET /api/page/models/{model_id}/comparison": _VIEWER,
    "GET /api/page/models/{model_id}/costs/comparison": _VIEWER,
    "POST /api/page/models/{model_id}/export": _GRAPH_JOB,
    "POST /api/page/models/{model_id}/data": Rule("guest", body=None, lane="uploads"),
    "GET /api/page/progress/{token}": Rule("guest"),  # the route checks a token that is a model's id
    # The library
    "GET /api/page/start": _ACCOUNT,
    "GET /api/page/tags": _ACCOUNT,
    "GET /api/v1/projects": _ACCOUNT,
    "POST /api/v1/projects": _ACCOUNT,
    "GET /api/v1/projects/{project_id}": _VIEWER,
    "PATCH /api/v1/projects/{project_id}": _PROJECT_ADMIN,
    "DELETE /api/v1/projects/{project_id}": _PROJECT_ADMIN,
    "GET /api/page/models/{model_id}/views": _VIEWER,
    "POST /api/page/models/{model_id}/views": _EDITOR,
    "DELETE /api/page/models/{model_id}/views/{view_id}": _EDITOR,
    "GET /api/page/models/{model_id}/comments": _VIEWER,
    "POST /api/page/models/{model_id}/comments": _EDITOR,
    "DELETE /api/page/models/{model_id}/comments/{comment_id}": _EDITOR,
    # Access
    "GET /api/page/me": _ANYONE,
    "POST /api/page/setup": _ANYONE,
    "POST /api/page/shared": _ANYONE,
    "POST /api/page/session": _ANYONE,
    "DELETE /api/page/session": _ANYONE,
    "PUT /api/page/me/password": _ACCOUNT,
    "GET /api/page/tokens": _ACCOUNT,
    "POST /api/page/tokens": _ACCOUNT,
    "DELETE /api/page/tokens/{token_id}": _ACCOUNT,
    "GET /api/page/users": _ADMINISTRATOR,
    "POST /api/page/users": _ADMINISTRATOR,
    "PATCH /api/page/users/{name}": _ADMINISTRATOR,
    "GET /api/page/projects/{project_id}/members": _VIEWER,
    "PUT /api/page/projects/{project_id}/members": _PROJECT_ADMIN,
    "DELETE /api/page/projects/{project_id}/members/{name}": _VIEWER,  # oneself; the route checks the rest
    "GET /api/page/models/{model_id}/shares": _EDITOR,
    "POST /api/page/models/{model_id}/shares": _EDITOR,
    "DELETE /api/page/models/{model_id}/shares/{share_id}": _EDITOR,
}


def rule_for(method: str, template: str) -> Rule | None:
    return RULES.get(f"{'GET' if method == 'HEAD' else method} {template}")
