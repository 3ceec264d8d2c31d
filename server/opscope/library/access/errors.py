"""The refusals that concern who is asking."""

from opscope.library.errors import Refusal


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds  # until it is worth asking again
