"""`opscope copy-examples`. Named `examples`, it would hide a folder of that name from `opscope PATH`."""

from pathlib import Path

import click

from opscope import examples


@click.command("copy-examples")
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False, readable=False))
def copy_examples(folder: Path) -> None:
    """Copy the example models into FOLDER.

    They are the files that the tutorial and the guides use. Nothing that is there already is replaced.
    """
    wanted = {folder / source.name: source.read_bytes() for source in examples.files()}
    try:
        missing = [path for path, data in wanted.items() if not _holds(path, data)]
        folder.mkdir(parents=True, exist_ok=True)
        for path in missing:
            _create(path, wanted[path])
    except OSError as error:
        raise click.ClickException(f"{error.filename or folder}: {str(error.strerror).lower()}") from error
    click.echo("\n".join(click.format_filename(path) for path in wanted))


def _holds(path: Path, data: bytes) -> bool:
    if not path.exists():
        return False
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return True
    raise click.ClickException(f"{path}: another file has this name, so nothing was copied")


def _create(path: Path, data: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(data)
    except BaseException:
        path.unlink()  # or the next try would take it for the user's own
        raise
