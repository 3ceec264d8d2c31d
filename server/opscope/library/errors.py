from collections.abc import Mapping

from opscope.ir.original import ABSENCES, Absence


class DataFolderError(Exception):
    """The data folder, the database or the store cannot be used. The message is one line."""


class Explained(Exception):
    """By its `code` and `values`, a program can tell the cause, and the page can say it in Chinese."""

    def __init__(self, message: str, code: str | None = None, **values: str | int) -> None:
        super().__init__(message)
        self.code = code
        self.values = values


class UnknownModel(Explained, LookupError):
    def __init__(self) -> None:
        super().__init__("There is no such model. It may have been deleted, or its file moved.", "no-model")


class InTrash(UnknownModel):
    def __init__(self, model_id: str, project: str) -> None:
        Explained.__init__(
            self, "This model is in the trash. An editor of its project can restore it.", "in-trash"
        )
        self.model_id = model_id
        self.project = project


class NotDeletable(Explained):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is read in place, and Opscope changes or deletes only what was uploaded.",
            "in-place",
            name=name,
        )


class MissingExtra(DataFolderError):
    def __init__(self, setting: str, package: str) -> None:
        super().__init__(f"{setting} needs {package}: install it with `pip install 'opscope[hosting]'`")


class Refusal(Explained):
    """The library declines a request. The message is one line, for the person who asked."""

    status: int  # as HTTP would say it


class NotFound(Refusal):
    status = 404


class UnknownProject(NotFound):
    def __init__(self) -> None:
        super().__init__("There is no such project.", "no-project")


class MissingOriginal(NotFound):
    CAUSE = "its original is missing from the server's storage; upload it again"

    def __init__(self, name: str) -> None:
        super().__init__(f"{name}: {self.CAUSE}")


class UnknownTransfer(NotFound):
    def __init__(self) -> None:
        super().__init__(
            "There is no such upload. It was deleted, or left unfinished for a day.", "no-upload"
        )


class Gone(Refusal):
    status = 410


class TooLong(Refusal):
    status = 413

    def __init__(self, size: int) -> None:
        super().__init__(f"These bytes go past the {size:,} that the upload has declared.")


class TooSmall(Refusal):
    status = 400


class NotStored(Refusal):
    status = 422


class Locked(Refusal):
    status = 423


class Conflict(Refusal):
    status = 409


class AbsentWeights(Conflict):
    def __init__(self, name: str, why: Absence) -> None:
        super().__init__(f"{name}: {ABSENCES[why]}.", f"weights-{why}", name=name)


class StoreUnavailable(Refusal):
    status = 503


class Outdated(Refusal):
    status = 503

    def __init__(self) -> None:
        super().__init__(
            "A newer Opscope has upgraded this library, so this server can change nothing in it. "
            "Try again, or ask its operator to upgrade it.",
            "outdated",
        )


class StorageFull(Refusal):
    status = 507


def check_unchanged(
    now: Mapping[str, object], expected: Mapping[str, object], wanted: Mapping[str, object]
) -> None:
    """By field. One that already is as wanted is no conflict, so a request can be repeated."""
    for field, seen in expected.items():
        if now[field] not in (seen, wanted.get(field, seen)):
            raise Conflict(
                f"Someone else has changed the {field} meanwhile, so nothing was saved. "
                "Look at their change first.",
                "changed",
                field=field,
            )
