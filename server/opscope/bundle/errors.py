class UnknownId(LookupError):
    """The model has nothing of this id, key or name."""


class BadQuery(ValueError):
    """A request that cannot be answered. The message says why."""
