"""The pickle machine, against Python's own on harmless data, and on pickles that would do harm."""

import io
import pickle
import random
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.ir import Limits, ReadError
from opscope.parsing.pickles import Machine, Made
from tests.formats import pytorch_samples as pt
from tests.formats.pytorch_samples import Call, Named
from tests.support.reading import document, read, refusal

SCALARS = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | st.text()
TREES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)
WEIGHT = pt.ones(2, 3)


def plain(item):
    if isinstance(item, Made):
        return {key: plain(value) for key, value in item.pairs}
    return type(item)(map(plain, item)) if isinstance(item, list | tuple) else item


def with_pickle(content):
    return pt.archive({"data.pkl": content})


def unsafe(tmp_path, content):
    return [(each.severity, each.message) for each in read(tmp_path, content).findings]


@settings(max_examples=60)
@given(TREES)
def test_data_is_read_as_python_reads_it_in_every_protocol(tree):
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert plain(Machine(Limits()).load(io.BytesIO(pickle.dumps([tree, tree], protocol)))) == [tree, tree]


@pytest.mark.parametrize("write", [pt.zipped, pt.legacy])
def test_nothing_is_imported_or_called(write, tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    (tmp_path / "own_layers.py").write_text(f"open({str(mark)!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    saved = {
        "weight": WEIGHT,
        "payload": Call(Named("os mkdir"), (str(mark),)),
        "hook": Call(Named("own_layers make")),
        "layer": pt.instance("own_layers Layer", {}),
    }
    found = document(tmp_path, write(saved))["findings"]
    assert not mark.exists() and "own_layers" not in sys.modules
    assert [(each["code"], each["severity"], each["message"].split('"')[1]) for each in found] == [
        ("unsafe-pickle", "error", "os.mkdir"),
        ("unsafe-pickle", "warning", "own_layers.make"),
        ("pickled-names", "info", "own_layers.Layer"),
    ]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["net/data.pkl", "net/DATA.pkl", "other/data.pkl"])
def test_a_harmless_pickle_cannot_stand_in_for_another(name, tmp_path):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        members = {"version": b"3\n"} | pt.pickled("data", {"w": WEIGHT})
        archive.writestr(name, b"cos\ngetcwd\n)R.")
        for own, member in members.items():
            archive.writestr(f"net/{own}", member)
    assert "more than one data.pkl" in str(refusal(tmp_path, content.getvalue()))


HIDDEN = {
    "old opcode": b"(Vx\niposix\nsystem\n.",
    "object opcode": b"(cbuiltins\neval\nVx\no.",
    "names on the stack": b"\x80\x04\x8c\x02os\x94\x30\x68\x00\x8c\x06system\x93)R.",
    "through a known module": b"\x80\x04\x8c\x0ctorch._utils\x8c\x14_rebuild_x.os.system\x93)R.",
    "dropped result": b"cos\nsystem\n)R0N.",
    "argument of a known function": b"ctorch._tensor\n_rebuild_from_type_v2\n(cos\nsystem\nN)NtR.",
    "computed function": b"cbuiltins\ngetattr\n(NVx\ntR)R.",
    "inner pickle": b"ctorch.storage\n_load_from_bytes\n)R.",
}


@pytest.mark.parametrize("content", HIDDEN.values(), ids=HIDDEN)
def test_a_hidden_payload_is_an_error(content, tmp_path):
    assert unsafe(tmp_path, with_pickle(content))[0][0] == "error"


def test_a_payload_before_damage_is_named(tmp_path):
    assert "os.system" in str(refusal(tmp_path, with_pickle(b"cos\nsystem\n)R\xff")))
    assert "os.system" in str(refusal(tmp_path, pt.legacy({"w": WEIGHT, "x": Named("os system")})[:-3]))


def test_a_function_that_a_known_one_would_call_counts_as_called(tmp_path):
    handed = Call(Named("torch._tensor _rebuild_from_type_v2"), (Named("tools run"), None, (), None))
    assert [severity for severity, _ in unsafe(tmp_path, pt.zipped([WEIGHT, handed]))] == ["warning"]


def test_known_types_are_no_finding(tmp_path):
    arguments = pt.instance("argparse Namespace", {"device": Call(Named("torch device"), ("cpu",))})
    assert unsafe(tmp_path, pt.zipped({"weight": WEIGHT, "args": arguments})) == []


BOMBS = {
    "doubling tuple as a key": b"})" + b"2\x86" * 200 + b"Ns.",
    "deep tuple as a key": b"})" + b"\x85" * 100_000 + b"Ns.",
    "list in itself": b"]2a.",
    "vast memo index": b"Np99999999999999999999\n.",
    "vast length": b"\x8e" + b"\xff" * 7 + b"\x3f.",
    "vast integer as a key": b"}\x8b\x00\x00\x01\x00" + b"\x7f" * 2**16 + b"]s.",
}


@pytest.mark.parametrize("content", BOMBS.values(), ids=BOMBS)
def test_a_bomb_is_a_plain_refusal(content, tmp_path):
    assert refusal(tmp_path, with_pickle(content)).cause.startswith(
        ("this PyTorch file holds no", "its pickle")
    )


def test_steps_are_limited_also_where_objects_share_their_state(tmp_path):
    state = b"}(" + b"".join(b"V%d\nN" % key for key in range(2000)) + b"uq\x010"
    content = state + b"ca\nB\nq\x020(" + b"h\x02)\x81h\x01b" * 2000 + b"l."
    assert "max_operators" in refusal(tmp_path, with_pickle(content), max_operators=10).cause


def test_damage_anywhere_is_a_model_or_a_read_error():
    from tests.fuzz import pytorch as target

    choices = random.Random(0)
    for seed in target.seeds():
        for _ in range(120):
            content = bytearray(seed)
            for _ in range(choices.randint(1, 3)):
                content[choices.randrange(len(content))] = choices.choice(seed)
            try:
                target.run(bytes(content))
            except ReadError as error:
                assert error.cause
