"""Each message is shown to whoever asked."""


class NotSignedIn(Exception):
    pass


class Forbidden(Exception):
    pass


class NotFound(LookupError):
    pass


class Conflict(Exception):
    pass


class Invalid(ValueError):
    pass


class TooMany(Exception):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds  # until it is worth asking again
