"""The `opscope` command. Heavy libraries are imported inside the command that needs them."""

import sys

import click

from opscope.cli.accounts import token, user
from opscope.cli.backup import backup, restore
from opscope.cli.check import check
from opscope.cli.copy_examples import copy_examples
from opscope.cli.diff import diff
from opscope.cli.export import export
from opscope.cli.privacy import hide_secret_flags
from opscope.cli.push import push
from opscope.cli.run import run
from opscope.cli.serve import serve
from opscope.cli.stopping import unwind_on_signals
from opscope.cli.summary import summary
from opscope.cli.weights import weights
from opscope.ir import ReadError

_FAILED = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {*self.commands, *(flag for option in self.get_params(ctx) for flag in option.opts)}
        if not args:
            args = ["--help"]
        elif args[0] not in own:
            args = ["serve", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    commands=[
        serve,
        export,
        summary,
        check,
        weights,
        run,
        diff,
        copy_examples,
        push,
        user,
        token,
        backup,
        restore,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="opscope", message="opscope %(version)s")
def opscope() -> None:
    """A web viewer for neural-network graphs.

    `opscope PATH` is short for `opscope serve PATH`.
    """


def main() -> None:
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
