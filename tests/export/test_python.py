"""`opscope.show`, and the examples in the docs. tests/browser/test_export.py opens the pages."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import webbrowser
from pathlib import Path
from urllib.request import url2pathname

import psutil
import pytest

import opscope
from opscope.static_folder import STATIC
from tests.export.exporting import blocks, export
from tests.support.server import environment, wait_until

DOCS = Path(__file__).parents[2] / "docs" / "reference"


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """The pages that a browser was asked to open."""
    pages = []

    def record(url):
        pages.append(Path(url2pathname(url.removeprefix("file://"))).read_bytes())
        return True

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", record)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield pages
    for process in psutil.Process().children():
        if any(word.startswith(str(tmp_path / "opscope-")) for word in process.cmdline()):
            process.terminate()


@pytest.fixture
def examples(monkeypatch, tmp_path):
    """Gives a page's code blocks in one language, in a folder with the files that they name."""
    shutil.copy(STATIC / "examples" / "transformer.onnx", tmp_path / "model.onnx")
    monkeypatch.chdir(tmp_path)

    def blocks_of(page, language):
        found = re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)
        assert found
        return found

    return blocks_of


def model_in(page):
    return re.search(rb'<script id="model"[^>]*>([^<]+)', page)[1]


def test_every_form_of_a_model_gives_the_same_graph(net, opened):
    content = net.read_bytes()
    forms = [net, str(net), content, bytearray(content), memoryview(content), blocks(), opscope.load(net)]
    for form in forms:
        assert opscope.show(form) is None
    assert [model_in(page) for page in opened] == [model_in(export(net, "html"))] * len(forms)


def test_options_reach_the_page(net, opened):
    opscope.show(net, {"batch": 2}, scope="head", theme="dark")
    assert opened == [export(net, "html", dims={"batch": 2}, scope="head", theme="dark")]


def test_without_a_browser_it_says_where_the_page_is(net, opened, monkeypatch, capsys):
    monkeypatch.setattr(webbrowser, "open", lambda _: False)
    opscope.show(net)
    page = Path(capsys.readouterr().err.rpartition("the page is ")[2].strip())
    assert page.read_bytes() == export(net, "html")


def test_the_page_is_private_and_goes_although_its_process_has_ended(tmp_path):
    script = (
        "from opscope.pipeline import fleeting; print(fleeting.write(b'x', '.html', 3).stat().st_mode & 0o77)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment(TMPDIR=str(tmp_path)))
        == b"0\n"
    )
    wait_until(lambda: not any(tmp_path.iterdir()))


def test_a_page_carries_the_notices_of_what_it_bundles(net):
    page = export(net, "html").decode()
    assert {"preact", "d3-zoom", "d3-color", "@fontsource/inter"} <= set(re.findall(r"-\n\n(\S+) \d", page))
    assert "SIL OPEN FONT LICENSE" in page


@pytest.mark.parametrize(
    ("model", "options", "error", "cause"),
    [
        (b"not a model", {}, opscope.ReadError, "^model: "),
        ("absent.onnx", {}, opscope.ReadError, "^absent.onnx: "),
        (blocks().graph, {}, TypeError, "not GraphProto"),
        (blocks(), {"scope": "decoder"}, ValueError, 'no scope "decoder"'),
        (blocks(), {"theme": '"><b>'}, ValueError, "theme must be"),
        (blocks(), {"height": "1px"}, ValueError, "height must be"),
        (blocks(), {"inline": True}, ValueError, "needs a Jupyter kernel"),
        (blocks(), {"dims": {"batch": 1.5}}, TypeError, "must be an integer"),
    ],
)
def test_a_refusal_names_its_cause(opened, model, options, error, cause):
    with pytest.raises(error, match=cause):
        opscope.show(model, **options)
    assert opened == []


def test_the_python_examples_print_what_their_comments_say(examples, opened, capsys):
    code = "\n".join(examples("python.md", "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
    assert len(opened) == code.count("opscope.show(")


def test_every_public_name_is_documented():
    text = (DOCS / "python.md").read_text()
    assert [name for name in opscope.__all__ if f"`{name}" not in text] == []


def test_the_export_examples_run(examples, run):
    for line in "".join(examples("export.md", "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        status, output, errors = run(*arguments)
        assert (program, status, errors) == ("opscope", 0, ""), line
        assert output or Path(arguments[arguments.index("-o") + 1]).stat().st_size
