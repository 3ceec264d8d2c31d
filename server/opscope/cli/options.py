"""Makes a command's flags from the table of settings, and settings from the flags that were given."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import ByteSize, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from opscope.settings import ReadSettings, flag, variable

S = TypeVar("S", bound=ReadSettings)
# By the last word of a setting's name.
_PLACEHOLDERS = {
    "bytes": "SIZE",
    "dir": "FOLDER",
    "file": "FILE",
    "host": "ADDRESS",
    "hosts": "NAMES",
    "issuer": "URL",
    "proxies": "NETWORKS",
    "url": "URL",
}


def default_text(field: FieldInfo) -> str:
    """Empty where there is none, or it depends on the machine."""
    if field.is_required() or field.default_factory or field.default in (None, ()):
        return ""
    if field.annotation is ByteSize:
        return ByteSize(field.default).human_readable().replace(".0", "")
    return str(field.default).lower()


def with_flags(table: type[ReadSettings], *names: str) -> Callable[[click.Command], click.Command]:
    """Adds a flag for each of the named settings, or for all."""

    def add(command: click.Command) -> click.Command:
        limits_last = sorted(names or table.model_fields, key=lambda name: name.startswith("max_"))
        command.params += [_option(name, table.model_fields[name]) for name in limits_last]
        example = limits_last[0]
        command.epilog = f"Each setting is also a variable: {flag(example)} is {variable(example)}."
        return command

    return add


def settings_from(table: type[S], flags: Mapping[str, Any]) -> S:
    """A flag wins over its variable."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return table(**given)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if not first["loc"]:
            raise click.UsageError(cause) from None
        name = str(first["loc"][0])
        source = flag(name) if name in given else variable(name)
        # A URL that is refused may be so because it holds a password.
        private = table.model_fields[name].annotation is SecretStr or name.endswith(("_url", "_issuer"))
        fault = "is not valid" if private else f"cannot be {first['input']!r}"
        raise click.UsageError(f"{source} {fault}: {cause}") from None


def _option(name: str, field: FieldInfo) -> click.Option:
    default = default_text(field)
    text = f"{field.description} [default: {default}]" if default else str(field.description)
    if field.annotation in (bool, bool | None):
        return click.Option([f"{flag(name)}/{flag(f'no_{name}')}"], default=None, help=text)
    if field.annotation is SecretStr:
        text += f" Prefer {variable(name)}: a flag stays in the shell's history."
    return click.Option([flag(name)], metavar=_placeholder(name, field), help=text)


def _placeholder(name: str, field: FieldInfo) -> str:
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            return "|".join(get_args(kind))
    word = name.rpartition("_")[2]
    return _PLACEHOLDERS.get(word, "N" if field.annotation in (int, float) else word.upper())
