"""The numerical diff beside Polygraphy, a run's memory beside a plain one's, and the planted faults."""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import psutil
from onnx import helper

from tests.bench import models
from tests.bench.targets import Target

_TOKENS = 128
_SPARE_BYTES = 500e6
# Both models in one process, which is quicker than the two commands that Polygraphy's manual gives for this.
_POLYGRAPHY = """
import sys, numpy
from polygraphy import constants
from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator
marked = [ModifyOutputs(OnnxFromPath(path), outputs=constants.MARK_ALL) for path in sys.argv[1:3]]
runners = [OnnxrtRunner(SessionFromOnnx(BytesFromOnnx(model))) for model in marked]
Comparator.compare_accuracy(Comparator.run(runners, data_loader=[dict(numpy.load(sys.argv[3]))]))
"""
_PLAIN = """
import sys, numpy, onnxruntime
onnxruntime.InferenceSession(sys.argv[1]).run(None, dict(numpy.load(sys.argv[2])))
"""
_ZOO = ("vit", "vit_ts", "vit_qdq", "llama_kv", "llama_kv_ts", "unet")


def run(opscope: Path, runs: int) -> list[Target]:
    with TemporaryDirectory() as folder:
        return [speed(opscope, models.obtain("minilm"), Path(folder), runs), memory(opscope, Path(folder))]


def faults(python: Path, shared: Path) -> bool:
    """Whether all is as it should be. Without the shared models, it takes MiniLM alone."""
    others = filter(Path.exists, (shared / "zoo" / "exports" / f"{name}.onnx" for name in _ZOO))
    return subprocess.call([python, "-m", "tests.run.proof", models.obtain("minilm"), *others]) == 0


def speed(opscope: Path, minilm: Path, work: Path, runs: int) -> Target:
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(minilm, quantized := work / "int8.onnx")
    ids = np.random.default_rng(0).integers(30_000, size=(1, _TOKENS))
    np.savez(given := work / "ids.npz", input_ids=ids, attention_mask=ids * 0 + 1, token_type_ids=ids * 0)
    ours = [opscope, "diff", minilm, quantized, "--run", "--inputs", given]
    theirs = [sys.executable, "-c", _POLYGRAPHY, minilm, quantized, given]
    times = [(_seconds(ours, 1), _seconds(theirs, 0)) for _ in range(runs)]
    print(json.dumps(times), file=sys.stderr)
    return Target(
        "Numerical diff of MiniLM and its int8 copy ÷ Polygraphy", median(a / b for a, b in times), "≤", 1
    )


def memory(opscope: Path, work: Path) -> Target:
    """200 results of 50 MB each."""
    shape = [1250, 10_000]
    ops = ["Relu", "Neg", "Abs", "Sqrt"] * 50
    nodes = [helper.make_node(op, [f"t{at}"], [f"t{at + 1}"]) for at, op in enumerate(ops)]
    ends = [[helper.make_tensor_value_info(f"t{at}", onnx.TensorProto.FLOAT, shape)] for at in (0, len(ops))]
    model = helper.make_model(
        helper.make_graph(nodes, "wide", *ends), ir_version=10, opset_imports=[helper.make_opsetid("", 21)]
    )
    onnx.save(model, path := work / "wide.onnx")
    np.savez(given := work / "wide.npz", t0=np.random.default_rng(0).standard_normal(shape, np.float32))
    ours = _peak_bytes([opscope, "run", path, "--inputs", given])
    plain = _peak_bytes([sys.executable, "-c", _PLAIN, path, given])
    print(json.dumps({"run": ours, "plain": plain}), file=sys.stderr)
    return Target(
        "Memory for 10 GB of activations ÷ (2 × a plain run + 500 MB)",
        ours / (2 * plain + _SPARE_BYTES),
        "≤",
        1,
    )


def _seconds(command: list[str | Path], status: int) -> float:
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode != status:
        raise SystemExit(ended.stderr)
    return time.perf_counter() - start


def _peak_bytes(command: list[str | Path]) -> int:
    """Of a process and its children together."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{command[0]} ended with status {process.returncode}")
    return peak
