"""The `opscope` command. Heavy libraries are imported inside the command that needs them."""

import gc
import os
import sys
from pkgutil import resolve_name

import click

from opscope.cli.stopping import unwind_on_signals
from opscope.ir import ReadError
from opscope.ir.collector import collector_off

# Where each command is. Only the one that runs is imported.
_COMMANDS = {
    "serve": "serve:serve",
    "export": "export:export",
    "summary": "summary:summary",
    "check": "check:check",
    "weights": "weights:weights",
    "run": "run:run",
    "diff": "diff:diff",
    "push": "push:push",
    "copy-examples": "copy_examples:copy_examples",
    "user": "accounts:user",
    "token": "accounts:token",
    "backup": "backup:backup",
    "restore": "backup:restore",
}

_FAILED = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        with collector_off():
            command: click.Command = resolve_name(f"{__name__}.{_COMMANDS[cmd_name]}")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {*_COMMANDS, *(flag for option in self.get_params(ctx) for flag in option.opts)}
        if not args:
            args = ["--help"]
        elif args[0] not in own:
            args = ["serve", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="opscope", message="opscope %(version)s")
def opscope() -> None:
    """A web viewer for neural-network graphs.

    `opscope PATH` is short for `opscope serve PATH`.
    """


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it reads every package's entry points
    with collector_off():  # the table of settings comes with it
        from opscope.cli.privacy import hide_secret_flags

        gc.freeze()  # modules stay, so no collection need look at them

    hide_secret_flags(sys.argv[1:])
    unwind_on_signals()
    try:
        sys.exit(opscope.main(prog_name="opscope", standalone_mode=False))
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except (click.ClickException, ReadError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"opscope: {' '.join(line.strip() for line in message.splitlines())}", err=True)
        sys.exit(_FAILED)
