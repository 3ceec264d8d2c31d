"""The README, the tutorial and the guides say what the product does."""

import json
import math
import re
from pathlib import Path

import pytest

from opscope import examples
from tests.access.team import FROM_PAGE, PASSWORD, ok
from tests.formats import huggingface_samples
from tests.guides.terminal import Terminal
from tests.guides.transcripts import agrees, prose, steps
from tests.support.hub import running_hub
from tests.support.server import client_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

# Every other command is run.
NOT_RUN = {
    # tests/packaging/test_install.py installs the checkout with pip, and serves it.
    "python3 -m venv ~/opscope-env && . ~/opscope-env/bin/activate",
    "pip install '.[run]'",
    # The second is this run. The first installs and builds as it does, and ends in `opscope serve`.
    "make run",
    "make test",
    # tests/image/check_image.py does the same with buildah.
    "docker build -f docker/Dockerfile -t opscope .",
    "docker run -p 127.0.0.1:8000:8000 -v opscope:/data opscope",
    "docker run --name opscope -p 127.0.0.1:8000:8000 -v opscope:/data opscope",
    "docker exec opscope opscope token create admin",
    "docker exec opscope opscope backup - > team.tar",
}
SERVING = "Opscope is at http://127.0.0.1:8080/ (Ctrl-C stops it)\n"
PUBLISHED = "HuggingFaceTB/SmolLM2-135M-Instruct"
ITS_SETTINGS = huggingface_samples.LLAMA | {
    "vocab_size": 49_152,
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_hidden_layers": 30,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "tie_word_embeddings": True,
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """On loopback. The published model's stand-in has its sizes, and a hole for its weights."""
    listed, end = {}, 0
    for name, shape in huggingface_samples.llama_shapes(ITS_SETTINGS).items():
        if name != "lm_head.weight":
            span = [end, end := end + 2 * math.prod(shape)]
            listed[name] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
    weights = tmp_path_factory.mktemp("hub") / "model.safetensors"
    with weights.open("wb") as file:
        file.truncate(file.write(huggingface_samples.header(listed)) + end)
    with running_hub() as running:
        running.publish(PUBLISHED, {"config.json": json.dumps(ITS_SETTINGS).encode(), weights.name: weights})
        yield running


@pytest.fixture
def terminal(tmp_path, hub):
    opened = Terminal(tmp_path, hub.environment(tmp_path / "home"))
    for example in examples.files():
        (tmp_path / "work" / example.name).write_bytes(example.read_bytes())
    yield opened
    opened.stop()


def use_the_page(url, printed):
    """What the reader does in the browser, as far as later commands depend on it."""
    with client_of(url) as client:
        if secret := re.search(r"/setup#(\S+)", printed):
            account = {"name": "admin", "password": PASSWORD, "token": secret[1]}
            ok(client.post("/api/page/setup", json=account, headers=FROM_PAGE), 201)
            ok(client.post("/api/v1/projects", json={"name": "language"}, headers=FROM_PAGE), 201)
        first = client.get("/", follow_redirects=True)
        assert first.status_code == 200
        if model := re.fullmatch("/models/(.+)", first.url.path):
            assert ok(client.get(f"/api/page/models/{model[1]}/overview"))["ops"] > 0


@every_page
def test_the_commands_print_what_the_page_shows(page, terminal):
    found = [step for step in steps(page.read_text()) if step.command not in NOT_RUN]
    assert found
    for command, shown in found:
        if shown is None and re.match("opscope (serve|hf:|llm)", command):
            shown = SERVING
        if shown and shown.startswith("Opscope is at"):
            printed = terminal.serve(command, shown)
            use_the_page(terminal.url, printed)
        else:
            status, printed = terminal.run(command)
            has_verdict = re.match("opscope (diff|run) ", command)
            assert status in ((0, 1) if has_verdict else (0,)), f"$ {command}\n{printed}"
        assert shown is None or agrees(shown, printed, "--run" in command), f"$ {command}\n{printed}"


@every_page
def test_words_in_bold_are_labels_in_the_product(page):
    texts = "".join(path.read_text() for path in (ROOT / "frontend/src/ui/text").glob("*.ts"))
    labels = re.findall(r"\*\*(.+?)\*\*", " ".join(prose(page.read_text()).split()))
    texts += examples.CARDS.read_text()
    assert [label for label in labels if f'"{label}"' not in texts] == []


def test_the_pictures_are_those_that_the_manual_shows():
    shown = {name for page in PAGES for name in re.findall(r"images/([\w-]+\.png)", page.read_text())}
    assert shown == {path.name for path in (ROOT / "docs/images").iterdir()}


def test_every_example_is_described():
    described = re.findall(r"^\| `(.+?)` \|", (ROOT / "docs/guides/examples.md").read_text(), re.MULTILINE)
    assert sorted(described) == [path.name for path in examples.files()]


@pytest.mark.parametrize(
    ("shown", "is_computed", "expected"),
    [
        ("first\n…\n", False, True),
        ("…\nerror 0.50\nlast …\n", False, True),
        ("first\n", False, False),
        ("…\nerror 0.51\n…\n", False, False),
        ("…\nerror 0.51\n…\n", True, True),
        ("…\nerror 0.60\n…\n", True, False),
        ("…\nlast line\n…\nfirst\n…\n", False, False),
    ],
)
def test_stale_output_is_noticed(shown, is_computed, expected):
    assert agrees(shown, "first\nerror   0.50\nlast line\n", is_computed) is expected
