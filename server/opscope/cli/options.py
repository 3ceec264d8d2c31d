"""Makes a command's flags from the table of settings, and settings from the flags that were given."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click
from pydantic import ByteSize, ValidationError
from pydantic.fields import FieldInfo

from opscope.settings import VARIABLE_PREFIX, ReadSettings

S = TypeVar("S", bound=ReadSettings)
_PLACEHOLDERS = {"host": "ADDRESS", "data_dir": "FOLDER", "allowed_hosts": "NAMES"}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def variable(name: str) -> str:
    return VARIABLE_PREFIX + name.upper()


def default_text(field: FieldInfo) -> str:
    """Empty where there is none, or it depends on the machine."""
    if field.is_required() or field.default_factory or field.default in (None, ()):
        return ""
    if field.annotation is ByteSize:
        return ByteSize(field.default).human_readable().replace(".0", "")
    return str(field.default).lower()


def with_flags(table: type[ReadSettings]) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        limits_last = sorted(table.model_fields.items(), key=lambda item: item[0].startswith("max_"))
        command.params += [_option(name, field) for name, field in limits_last]
        command.epilog = f"Each setting is also a variable: --max-operators is {variable('max_operators')}."
        return command

    return add


def settings_from(table: type[S], flags: Mapping[str, Any]) -> S:
    """A flag wins over its variable."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return table(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        source = flag(name) if name in given else variable(name)
        raise click.UsageError(f"{source} cannot be {first['input']!r}: {first['msg']}") from error


def _option(name: str, field: FieldInfo) -> click.Option:
    default = default_text(field)
    text = f"{field.description} [default: {default}]" if default else field.description
    if field.annotation in (bool, bool | None):
        return click.Option([f"{flag(name)}/{flag(f'no_{name}')}"], default=None, help=text)
    placeholder = _PLACEHOLDERS.get(name, "SIZE" if field.annotation is ByteSize else "N")
    return click.Option([flag(name)], metavar=placeholder, help=text)
