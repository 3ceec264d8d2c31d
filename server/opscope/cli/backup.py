"""`opscope backup` and `opscope restore`."""

import click


@click.command()
def backup() -> None:
    raise click.UsageError("not available")


@click.command()
def restore() -> None:
    raise click.UsageError("not available")
