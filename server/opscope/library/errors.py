class DataFolderError(Exception):
    """The data folder cannot be used. The message is one line."""


class UnknownModel(LookupError):
    def __init__(self) -> None:
        super().__init__("There is no such model. It may have been deleted, or its file moved.")


class NotDeletable(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is read in place, and Opscope deletes only what was uploaded.")
