"""What every built-in format must do. Its samples are in `generated/<format>.py`."""

import cProfile
import pstats
import re
import subprocess
import sys
from pathlib import Path

import pytest

from opscope import formats, loading
from opscope.ir import Limits, ReadError
from opscope.loading import detect
from tests.formats.nets import GRAPHS, calls, chain, forms_of, save

DOCS = Path(__file__).parents[2] / "docs" / "reference"
SIZE = 40
CUTS = 24
SAMPLES = [
    pytest.param(format, write, id=title)
    for format in formats.BUILT_IN
    for title, write in forms_of(format).items()
]


@pytest.mark.parametrize("format", formats.BUILT_IN)
def test_each_form_has_a_sample_that_it_recognises_by_content(format, tmp_path, monkeypatch):
    used, match = [], detect.Match
    monkeypatch.setattr(detect, "Match", lambda *fields: used.append(fields[1]) or match(*fields))
    for number, write in enumerate(forms_of(format).values()):
        assert loading.read(save(write(calls(4)), tmp_path / str(number))).format == format
    assert [form for form in formats.named(format).forms if form not in used] == []


@pytest.mark.parametrize(("format", "write"), SAMPLES)
def test_no_other_format_claims_it_even_when_asked_first(format, write, tmp_path, monkeypatch):
    path = save(write(chain(4)), tmp_path / "model")
    everyone = list(formats.built_in())
    for other in everyone:
        monkeypatch.setattr(formats, "built_in", lambda other=other: [other, *everyone])
        assert loading.read(path).format == format, other.name


@pytest.mark.parametrize(("format", "write"), SAMPLES)
def test_a_file_that_is_cut_short_is_a_smaller_model_or_a_clear_error(format, write, tmp_path):
    path = save(write(chain(4)), tmp_path / "model")
    whole = len(loading.read(path).nodes)
    for file in [each for each in (path, *path.rglob("*")) if each.is_file()]:
        content = file.read_bytes()
        for cut in range(CUTS):
            file.write_bytes(content[: len(content) * cut // CUTS])
            try:
                assert len(loading.read(path).nodes) <= whole
            except ReadError as error:
                assert str(error).startswith("model") and not re.search(r"\(\w*(Error|error): ", error.cause)
        file.write_bytes(content)


def calls_to_read(path):
    """A measure of work that a busy machine does not change. `make bench` measures time."""
    profile = cProfile.Profile()
    profile.runcall(loading.read, path, limits=Limits(max_archive_members=10**6))
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(("format", "write"), SAMPLES)
def test_work_grows_in_proportion_to_the_input(format, write, tmp_path):
    loading.read(save(write(calls(4)), tmp_path / "warm"))
    for graph in GRAPHS:
        paths = [save(write(graph(size)), tmp_path / f"{graph.__name__}{size}") for size in (SIZE, 5 * SIZE)]
        small, large = map(calls_to_read, paths)
        assert large < 6 * small, graph.__name__


@pytest.mark.parametrize("format", formats.BUILT_IN)
def test_opening_imports_no_more_of_another_format_than_its_record(format, tmp_path):
    path = save(next(iter(forms_of(format).values()))(chain(2)), tmp_path / "model")
    code = "import sys, opscope; opscope.load(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"onnx", "ml_dtypes"} & {*imported}  # each takes about a second
    parts = [name.split(".") for name in imported if name.startswith("opscope.formats.")]
    assert {name for _, _, name, *inner in parts if inner not in ([], ["recognition"])} - {"common"} == {
        format
    }


@pytest.mark.parametrize("format", formats.BUILT_IN)
def test_it_has_a_page_in_the_manual(format):
    row = rf"(?m)^\| \[[^]]+\]\((formats/[\w-]+\.md)\) \|.*\| `{format}` \|$"
    found = re.search(row, (DOCS / "formats.md").read_text())
    assert found and (DOCS / found[1]).is_file()
