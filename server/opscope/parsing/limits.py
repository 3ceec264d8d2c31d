"""The one wording for input that is past a limit."""

from opscope.ir import Limits, ReadError

HARMLESS_OPERATORS = 2**16  # so few may be parsed before they are counted
_EXCESS = {
    "max_file_bytes": "the file is larger than {:,} bytes",
    "max_text_bytes": "the text is longer than {:,} bytes",
    "max_operators": "the model has more than {:,} operators",
    "max_nesting": "the model is nested more than {:,} levels deep",
    "max_archive_members": "the archive holds more than {:,} files",
    "max_inflated_bytes": "the archive unpacks to more than {:,} bytes",
}


class PastLimit(ReadError):
    pass


def enforce(limits: Limits, name: str, amount: int) -> None:
    """Refuse `amount` if it is past the limit called `name`."""
    most = getattr(limits, name)
    if amount > most:
        raise PastLimit(f"{_EXCESS[name].format(most)}, the limit {name} (OPSCOPE_{name.upper()})")
