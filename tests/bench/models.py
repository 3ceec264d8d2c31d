"""The benchmark's models, made or downloaded once and kept in .bench/."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download

from tests.bench import checkpoints, sparse, synthetic

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".bench"
# Each is onnx/model.onnx of a Hugging Face repository, with the start of its SHA-256 sum.
PUBLISHED = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "759c3cd2b7fe7e93"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "8fbea51ea711f2af"),
}
DEPLOYED = ("coreml-10k.mlmodel", "openvino-10k.xml", "stablehlo-10k.mlir")
# The smallest that holds its own graph. A configuration is a smaller file, and a far larger model.
EXAMPLE = ROOT / "static" / "examples" / "u-net.md"
NAMES = [*PUBLISHED, *synthetic.MODELS, *sparse.MODELS, *checkpoints.MODELS, *DEPLOYED, "example"]


def obtain(name: str) -> Path:
    """The file or folder of the model called `name`. Any other name is taken as a path."""
    if name not in NAMES:
        return Path(name)
    if name == "example":
        return EXAMPLE
    if name in checkpoints.MODELS:
        CACHE.mkdir(exist_ok=True)
        checkpoints.MODELS[name](CACHE / name)
        return CACHE / name
    if name in DEPLOYED:  # their writers need Opscope, which the peers' environment lacks
        subprocess.run([ROOT / ".venv/bin/python", "-m", "tests.bench.deployed", CACHE / name], check=True)
        return CACHE / name
    path = CACHE / f"{name}.onnx"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        unfinished = CACHE / "unfinished.onnx"
        if name in PUBLISHED:
            _download(*PUBLISHED[name], unfinished)
        elif name in sparse.MODELS:
            sparse.MODELS[name](unfinished)
        else:
            onnx.save(synthetic.MODELS[name](), unfinished)
            onnx.checker.check_model(unfinished, full_check=True)
        unfinished.replace(path)
    return path


def _download(repository: str, digest: str, target: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), target)
    with target.open("rb") as file:
        if not hashlib.file_digest(file, "sha256").hexdigest().startswith(digest):
            raise SystemExit(f"{repository} has changed, so its figures would not compare with earlier ones")
