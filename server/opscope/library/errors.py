class DataFolderError(Exception):
    """The data folder, the database or the store cannot be used. The message is one line."""


class UnknownModel(LookupError):
    def __init__(self) -> None:
        super().__init__("There is no such model. It may have been deleted, or its file moved.")


class NotDeletable(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is read in place, and Opscope changes or deletes only what was uploaded.")


class MissingExtra(DataFolderError):
    def __init__(self, setting: str, package: str) -> None:
        super().__init__(f"{setting} needs {package}: install it with `pip install 'opscope[hosting]'`")


class Refusal(Exception):
    """The library declines a request. The message is one line, for the person who asked."""

    status: int  # as HTTP would say it


class NotFound(Refusal):
    status = 404


class MissingOriginal(NotFound):
    CAUSE = "its original is missing from the server's storage; upload it again"

    def __init__(self, name: str) -> None:
        super().__init__(f"{name}: {self.CAUSE}")


class Conflict(Refusal):
    status = 409


class StoreUnavailable(Refusal):
    status = 503


class StorageFull(Refusal):
    status = 507
