"""A program has its identifier at bytes 4 to 7."""

from opscope.parsing.source import Source


def is_program(source: Source) -> bool:
    return source.data[4:8] == b"ET12"


def programs_of(name: str) -> list[str]:
    return [f"{name.removesuffix('.ptd')}.pte"] if name.endswith(".ptd") else []
