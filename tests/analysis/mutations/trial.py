"""Puts changed models to both onnxruntime and Opscope."""

import multiprocessing
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

import numpy as np
import onnx
import onnxruntime

import opscope
from tests.analysis.mutations.steps import STEPS

SYMBOL_SIZE = 2


@dataclass
class Tally:
    caught: int = 0
    passed: int = 0
    unimplemented: int = 0  # valid, but this build of the runtime has no kernel for it
    missed: list = field(default_factory=list)
    false_alarms: list = field(default_factory=list)

    @property
    def refused(self):
        return self.caught + len(self.missed)

    @property
    def ran(self):
        return self.passed + len(self.false_alarms)


def refusal(content, inputs):
    """Why onnxruntime cannot load or run a model as it is written, or nothing."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = False  # which plans by the declared shapes, and trips over some stale ones
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(content, options, enable_fallback=0).run(None, inputs)
    except Exception as error:
        return str(error) or repr(error)
    return ""


def feeds(model):
    """Zeros, which are an index into any table, and ones for flags."""
    inputs = {}
    for info in model.graph.input:
        type = info.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(type.elem_type)
        shape = [dim.dim_value or SYMBOL_SIZE for dim in type.shape.dim]
        inputs[info.name] = np.full(shape, dtype.kind == "b", dtype)
    return inputs


def mutants(models, seeds):
    for seed in seeds:
        random, model = Random(seed), onnx.ModelProto()
        original, step = random.choice(models), random.choice(STEPS)
        model.CopyFrom(original)
        with suppress(IndexError):  # it has nothing of the kind to change
            step(random, model)
        if model != original:
            yield f"seed {seed}, {step.__name__} of {model.graph.name}", model


class _Runtime:
    """In a process of its own, since a few broken models crash it."""

    def __init__(self):
        self._start()

    def _start(self):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def refusal(self, model):
        try:
            return self.pool.submit(refusal, model.SerializeToString(), feeds(model)).result()
        except BrokenExecutor:
            self._start()
            return "it crashed"


def trial(labelled, folder):
    tally, runtime = Tally(), _Runtime()
    try:
        for label, model in labelled:
            reason = runtime.refusal(model)
            onnx.save(model, folder / "model.onnx")
            symbols = [dim.dim_param for info in model.graph.input for dim in info.type.tensor_type.shape.dim]
            found = opscope.load(folder / "model.onnx", dict.fromkeys(symbols, SYMBOL_SIZE)).check()
            errors = [finding["message"] for finding in found["findings"] if finding["severity"] == "error"]
            if "NOT_IMPLEMENTED" in reason:
                tally.unimplemented += 1
            elif reason and not errors:
                tally.missed.append(f"{label}: {reason}")
            elif errors and not reason:
                tally.false_alarms.append(f"{label}: {errors[0]}")
            else:
                tally.caught += bool(reason)
                tally.passed += not reason
    finally:
        runtime.pool.shutdown()
    return tally
