"""Build hook: compiles our .proto files. Run it directly to recompile them in a checkout."""

from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
PROTOS = ROOT / "server" / "opscope" / "readers" / "protos"


def compile_protos() -> None:
    for source in sorted(PROTOS.glob("*.proto")):
        target = source.with_suffix(".binpb")
        if protoc.main(["protoc", f"-I{PROTOS}", f"--descriptor_set_out={target}", source.name]):
            raise RuntimeError(f"{source.name} does not compile")


class Hook(BuildHookInterface):  # type: ignore[type-arg]  # its arity differs between releases
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_protos()


if __name__ == "__main__":
    compile_protos()
