"""Accounts made as an operator makes them, without a running server."""

from click.testing import CliRunner

from opscope.cli import accounts
from tests.access.team import PASSWORD


def new_account(data_dir, name, *flags, database_url=""):
    """Returns an API token. The account's password is `PASSWORD`."""
    where = ["--data-dir", str(data_dir), "--database-url", database_url]
    added = CliRunner().invoke(accounts.add, [name, "--password-stdin", *flags, *where], PASSWORD)
    assert added.exit_code == 0, added.output
    return CliRunner().invoke(accounts.create, [name, *where]).stdout.strip()
