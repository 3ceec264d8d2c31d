"""`opscope diff`."""

import click


@click.command()
def diff() -> None:
    raise click.UsageError("not available")
