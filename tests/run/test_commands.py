"""Each of these starts a process, so they are few."""

import json
import zipfile

import numpy as np
import onnx
import psutil
import pytest

import opscope
from opscope.pipeline.runs import local, runtimes
from opscope.pipeline.runs.messages import Inputs, Run
from opscope.pipeline.runs.process import Process
from opscope.settings import RunSettings
from tests.run import nets, planting


def test_run_names_the_first_nan_and_saves_a_case_that_repeats_it(tmp_path, run):
    path = nets.write(
        tmp_path / "m.onnx", "g (float[n] x) => (float[n] y) { a = Neg(x)  b = Log(a)  y = Abs(b) }"
    )
    np.save(tmp_path / "in.npy", [1.0, -2])
    given = ("--inputs", f"x={tmp_path / 'in.npy'}", "--scope", "b", "--save-case", tmp_path / "bug.zip")
    status, output, _ = run("run", path, *given, "--json")
    assert (status, json.loads(output)["first_non_finite"]["id"]) == (1, "o1")
    with zipfile.ZipFile(tmp_path / "bug.zip") as case:
        assert [node.op_type for node in onnx.load_from_string(case.read("model.onnx")).graph.node] == ["Log"]
        sample = [
            onnx.load_tensor_from_string(case.read(f"test_data_set_0/{end}put_0.pb")) for end in ("in", "out")
        ]
    np.testing.assert_allclose(
        [onnx.numpy_helper.to_array(each) for each in sample], [[-1, 2], [np.nan, np.log(2)]]
    )


def test_diff_exits_by_the_outputs_and_not_by_the_files(encoder, tmp_path, run):
    status, output, _ = run("diff", encoder, planting.optimised(encoder, tmp_path / "b.onnx"), "--run")
    assert (status, "The outputs agree" in output, "removed" in output) == (0, True, True)
    assert run("diff", encoder, encoder, "--rtol", "1")[::2] == (2, "opscope: --rtol needs --run\n")


def test_python_takes_arrays(tmp_path):
    a, b = (
        opscope.load(nets.write(tmp_path / f"{op}.onnx", f"g (float[2] x) => (float[2] y) {{ y = {op}(x) }}"))
        for op in ("Abs", "Relu")
    )
    numbers = opscope.diff(a, b, run=True, inputs={"x": [-3.0, 4.0]}).to_dict()["run"]
    assert (numbers["verdict"], numbers["culprits"][0]["added_error"]) == ("different", pytest.approx(0.6))


def test_without_the_extra_the_message_says_what_to_install(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(runtimes, "find_spec", lambda _: None)
    with pytest.raises(opscope.RunError, match=r"pip install 'opscope\[run\]'"):
        planting.perform(Run(planting.file(encoder), Inputs()), tmp_path)


def test_a_run_ends_at_its_limits(tmp_path, run):
    status, _, errors = run("run", nets.endless(tmp_path), "--max-run-seconds", "0.2")
    assert (status, "max_run_seconds" in errors) == (2, True)
    text = "g (float[1] x) => (float[] y) { y = Expand(x, vast) }"
    greedy = nets.write(tmp_path / "greedy.onnx", text, vast=np.array([2**30]))
    status, _, errors = run("run", greedy, "--max-run-bytes", "1GiB")
    assert (status, "max_run_bytes" in errors) == (2, True)


def test_the_process_has_no_secret_and_its_crash_is_only_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("OPSCOPE_DATABASE_URL", "postgresql://user:secret@database/models")
    job = Run(planting.file(nets.endless(tmp_path)), Inputs())
    with Process(job, local.caps_of(RunSettings()), tmp_path) as process:
        child = psutil.Process(process._process.pid)
        while not (environment := child.environ()):  # until it has started
            pass
        assert "PATH" in environment
        assert "OPSCOPE_DATABASE_URL" not in environment
        child.kill()
        with pytest.raises(opscope.RunError, match="was killed"):
            process.wait()
