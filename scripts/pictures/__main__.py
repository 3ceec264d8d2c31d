"""Take the manual's pictures: python -m scripts.pictures [SCENE]..."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal

import click
from playwright.sync_api import expect, sync_playwright

from scripts.pictures.scenes import SCENES
from scripts.pictures.studio import Studio

_NAMED = {scene.__name__: scene for scene in SCENES}
_IMAGES = Path(__file__).parents[2] / "docs" / "images"


@click.command()
@click.argument("scenes", nargs=-1, type=click.Choice(list(_NAMED)))
@click.option("--into", type=click.Path(path_type=Path, file_okay=False), default=_IMAGES)
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light")
def main(scenes: tuple[str, ...], into: Path, theme: Literal["light", "dark"]) -> None:
    """Follow the README, the tutorial and the guides in Chromium, and save their pictures."""
    if not shutil.which("pngquant"):
        raise click.ClickException("pngquant is needed, to make the pictures small")
    into.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        # Coloured fringes on text suit one kind of screen, and would use up the palette.
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-lcd-text"])
        for name in scenes or _NAMED:
            with tempfile.TemporaryDirectory() as work:
                studio = Studio(browser, Path(work), into, theme)
                studio.command("copy-examples", ".")
                _NAMED[name](studio)


if __name__ == "__main__":
    main()
