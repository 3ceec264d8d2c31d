"""Large generated models in the formats that models are deployed in, by the name of their file."""

import sys
from pathlib import Path

from tests.formats import coreml_samples, mlir_samples, openvino_samples


def _core_ml():
    program, result = coreml_samples.transformer(200)
    model = coreml_samples.encoded(program.model(result))
    return {"coreml-10k.mlmodel": model, "weights/weight.bin": bytes(program.weights)}


MODELS = {
    "coreml-10k.mlmodel": _core_ml,
    "openvino-10k.xml": lambda: openvino_samples.transformer(139).files("openvino-10k"),
    "stablehlo-10k.mlir": lambda: mlir_samples.transformer(240).encode(),
}


def write(path: Path) -> None:
    made = MODELS[path.name]()  # one file's bytes, or several by name
    for file, content in (made if isinstance(made, dict) else {path.name: made}).items():
        (path.parent / file).parent.mkdir(parents=True, exist_ok=True)
        (path.parent / file).write_bytes(content)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
