"""`opscope user` and `opscope token`. They change the database itself, whether or not a server runs."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from opscope.cli.options import settings_from
from opscope.cli.privacy import private_files
from opscope.library.errors import DataFolderError, Refusal
from opscope.settings import ServeSettings

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from opscope.library.database import Database

F = TypeVar("F", bound=Callable[..., None])
_password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from the first line of standard input."
)


def _on_account(command: F) -> F:
    for decorate in (
        click.option("--database-url", metavar="URL", help="As for `opscope serve`."),
        click.option("--data-dir", metavar="FOLDER", help="As for `opscope serve`."),
        click.argument("name"),
    ):
        command = decorate(command)
    return command


@click.group(no_args_is_help=False)
def user() -> None:
    """Add an account, or reset its password."""


@user.command()
@_on_account
@click.option("--admin", is_flag=True, help="Make it an administrator of the server.")
@_password_stdin
def add(name: str, admin: bool, password_stdin: bool, **flags: Any) -> None:
    """Add the account NAME.

    On a terminal, it asks for a password. An account without one works only by API token.
    """
    from opscope.library.access import users

    stored = _hashed_password(password_stdin, optional=True)
    with _transaction(settings_from(ServeSettings, flags)) as connection:
        account = users.add(connection, name, stored, admin)
    kind = "administrator" if admin else "account"
    click.echo(f"Added the {kind} {account.name}{'' if stored else ', without a password'}.", err=True)


@user.command()
@_on_account
@_password_stdin
def password(name: str, password_stdin: bool, **flags: Any) -> None:
    """Give the account NAME a new password, sign it out everywhere and revoke its API tokens."""
    from opscope.library.access import users

    stored = _hashed_password(password_stdin, optional=False)
    with _transaction(settings_from(ServeSettings, flags)) as connection:
        account = users.change(connection, name, password=stored)
    click.echo(f"Changed the password of {account.name}, and revoked its API tokens.", err=True)


@click.group(no_args_is_help=False)
def token() -> None:
    """Create an API token."""


@token.command()
@_on_account
@click.option("--label", default="command line", show_default=True, help="What the list of tokens calls it.")
def create(name: str, label: str, **flags: Any) -> None:
    """Print a new API token for the account NAME."""
    from opscope.library.access import tokens

    with _transaction(settings_from(ServeSettings, flags)) as connection:
        _, secret = tokens.create(connection, name, label)
    click.echo(secret)


def exist(settings: ServeSettings) -> bool:
    from opscope.library.access import users

    with _opened(settings) as database, database.reading() as connection:
        return users.exist(connection)


def prepare_sign_in(settings: ServeSettings) -> str | None:
    """Returns the secret of a new set-up link, unless there is an administrator."""
    from opscope.library.access import presence, tickets, users

    with _transaction(settings) as connection:
        presence.start_missing(connection)
        return None if users.has_admin(connection) else tickets.issue(connection, "setup")


def _hashed_password(from_stdin: bool, optional: bool) -> str | None:
    from opscope.library.access import passwords

    if from_stdin:
        text = sys.stdin.buffer.readline(2**16).decode("utf-8-sig", errors="surrogateescape").rstrip("\r\n")
    elif sys.stdin and sys.stdin.isatty():
        question = "Password (empty for none)" if optional else "Password"
        text = click.prompt(
            question, "", hide_input=True, confirmation_prompt=True, show_default=False, err=True
        )
    elif optional:
        text = ""
    else:
        raise click.UsageError("there is no terminal to ask on; use --password-stdin")
    if optional and not text and not from_stdin:
        return None
    with _refusals():
        return passwords.hashed(text)


@contextlib.contextmanager
def _transaction(settings: ServeSettings) -> Iterator["Connection"]:
    with _opened(settings) as database, database.writing() as connection:
        yield connection


@contextlib.contextmanager
def _opened(settings: ServeSettings) -> Iterator["Database"]:
    from sqlalchemy.exc import OperationalError

    from opscope.library.database import Database

    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise click.ClickException(
            f"{settings.data_dir}: cannot be the data folder: {error.strerror}"
        ) from error
    with _refusals(), private_files(settings.data_dir):
        database = Database(settings.data_dir, settings.database_url.get_secret_value())
        try:
            with contextlib.closing(database):
                yield database
        except OperationalError as error:
            raise click.ClickException(f"{database.place}: {error.orig}") from error


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (DataFolderError, Refusal) as error:
        raise click.ClickException(str(error)) from error
