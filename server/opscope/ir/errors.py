class ReadError(Exception):
    """A file cannot be read as a model. The message is one line: file, line if known, and cause."""

    def __init__(self, cause: str, line: int | None = None, file: str | None = None) -> None:
        super().__init__(cause, line, file)
        self.cause = " ".join(cause.split())
        self.line = line
        self.file = file

    def __str__(self) -> str:
        place = [" ".join(self.file.splitlines())] if self.file else []
        if self.line:
            place.append(f"line {self.line}")
        return f"{', '.join(place)}: {self.cause}" if place else self.cause
