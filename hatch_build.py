"""Build hook: compiles our .proto files and packs the built frontend.

Run it directly to recompile the .proto files in a checkout.
"""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
FORMATS = ROOT / "server" / "opscope" / "formats"


def compile_protos() -> None:
    for source in sorted(FORMATS.glob("*/*.proto")):
        target = source.with_suffix(".binpb")
        if protoc.main(["protoc", f"-I{source.parent}", f"--descriptor_set_out={target}", source.name]):
            raise RuntimeError(f"{source.name} does not compile")


def built_static(scratch: Path) -> Path:
    """A copy of static/ that holds the built frontend. A checkout's own build is left as it is."""
    # A source distribution and the Docker build bring the frontend ready built, and need no Node.
    if (ROOT / "PKG-INFO").exists() or not (ROOT / "frontend").exists():
        if not (ROOT / "static" / "build").is_dir():
            raise RuntimeError("static/build is missing; run `npm ci && npm run build` in frontend/")
        return ROOT / "static"
    npm = shutil.which("npm")
    if not npm:
        raise RuntimeError("Building Opscope from a checkout needs Node.js 20 or later; a wheel does not")
    shutil.copytree(ROOT / "frontend", scratch / "frontend", ignore=shutil.ignore_patterns("node_modules"))
    shutil.copytree(ROOT / "static", scratch / "static", ignore=shutil.ignore_patterns("build"))
    for arguments in (["ci", "--include=dev", "--no-audit", "--no-fund"], ["run", "build"]):
        subprocess.run([npm, *arguments], cwd=scratch / "frontend", check=True)
    return scratch / "static"


class Hook(BuildHookInterface):  # type: ignore[type-arg]  # its arity differs between releases
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = TemporaryDirectory(prefix="opscope-build-")
        compile_protos()
        if version == "editable":
            return
        static = built_static(Path(self.scratch.name))
        if self.target_name == "sdist":
            build_data["force_include"][str(static / "build")] = "static/build"
        else:
            build_data["force_include"][str(static)] = "opscope/static"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


if __name__ == "__main__":
    compile_protos()
