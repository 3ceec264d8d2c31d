"""`hf://OWNER/NAME[@REVISION][/FILE]`."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from opscope.ir import ReadError, model_files

_SCHEME = re.compile(r"hf:/{1,2}", re.I)  # a `Path` leaves one slash of the two
_WORD = r"\w(?:[\w.-]{0,94}\w)?"
_REVISION = r"refs/(?:pr|convert)/[^/]+|[^/]+"
_ID = re.compile(rf"({_WORD}/{_WORD})(?:@({_REVISION}))?(?:/(.*))?", re.A)
_PAGE = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/([^/?#]+/[^/?#]+)"
    rf"(?:/(?:tree|blob|resolve|raw)/({_REVISION})(/.*)?)?/?",
    re.I,
)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_LONGEST = 1000


class ModelId(NamedTuple):
    repository: str
    revision: str = "main"
    file: str = ""  # or folder

    @property
    def is_pinned(self) -> bool:
        return is_commit(self.revision)

    @property
    def title(self) -> str:
        return f"{self.repository}/{self.file}".rstrip("/")

    def __str__(self) -> str:
        revision = "" if self.revision == "main" else f"@{quote(self.revision, safe='')}"
        return f"hf://{self.repository}{revision}/{self.file}".rstrip("/")


def is_commit(revision: object) -> bool:
    return isinstance(revision, str) and bool(_COMMIT.fullmatch(revision))


def is_id(text: str) -> bool:
    return bool(_SCHEME.match(text))


def is_plain_name(name: str) -> bool:
    """Whether it is safe in an address and on a disk."""
    parts = name.split("/")
    return name.isprintable() and not (model_files.is_written_outside(name) or {"", "."} & {*parts})


def parse(text: str) -> ModelId:
    rest = _SCHEME.sub("", text, 1) if is_id(text) else text
    if rest.startswith(("datasets/", "spaces/", "buckets/")):
        raise ReadError(
            "only models are opened by id, and not data sets, spaces or buckets", file=text[:_LONGEST]
        )
    if found := len(text) <= _LONGEST and _ID.fullmatch(rest.rstrip("/")):
        id = ModelId(found[1], unquote(found[2] or "main"), found[3] or "")
        if all(map(is_plain_name, filter(None, id))) and not re.search(r"--|\.\.", id.repository):
            return id
    raise ReadError("an id is written hf://OWNER/NAME[@REVISION][/FILE]", file=text[:_LONGEST])


def typed(text: str) -> ModelId:
    """Also without `hf://`, or as the address of the model's page, which is only taken apart."""
    text = text.strip()
    if page := _PAGE.fullmatch(re.split(r"[?#]", text)[0]):
        text = f"hf://{page[1]}@{page[2] or 'main'}{unquote(page[3] or '')}"
    return parse(text)
