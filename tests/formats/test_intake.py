import gc
import gzip
import io
import os
import pickle
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from opscope import formats
from opscope.formats.record import Form, Format
from opscope.ir import Limits, Model, ReadError
from opscope.loading import find_models, read
from opscope.loading.folders import edition_of, entry_of
from tests.formats.nets import chain, forms_of, save

EXAMPLES = Path(__file__).parents[2] / "static" / "examples"
ONNX = (EXAMPLES / "transformer.onnx").read_bytes()
GRAPH = (EXAMPLES / "rnn-loop.pbtxt").read_bytes()
SAVED_MODEL = b"saved_model_schema_version: 1\nmeta_graphs { graph_def {\n" + GRAPH + b"} }\n"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def fill(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def read_bytes(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield lambda content, **limits: read(
        fill(tmp_path, {"given": content}) / "given", limits=Limits(**limits)
    )
    assert not list(scratch.iterdir())


@pytest.fixture(params=["zip", "tar.gz", "folder"])
def read_members(request, read_bytes, tmp_path):
    if request.param == "folder":
        return lambda members: read(fill(tmp_path / "given", members))
    return lambda members: read_bytes((zipped if request.param == "zip" else tarred)(members))


NOT_MODELS = {
    "empty": b"",
    "is empty": b"\xef\xbb\xbf \r\n",
    "git lfs pull": LFS,
    "web page": b"\n<!DOCTYPE html>\n<html><pre>\nnode {\n}</pre>",
    "pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "a pickle": pickle.dumps({"weight": [1.0]}, protocol=5),
    "PyTorch file holds no tensors": zipped(
        {"net/data.pkl": pickle.dumps({}, protocol=2), "net/data/0": b"", "net/version": b"3"}
    ),
    "MindSpore Lite": b"\x18\0\0\0MSL2\0\0",
    "MindSpore checkpoint": b"\n\x18\n\x01w\x12\x13\x08\x01\x12\x07Float32\x1a\x04\0\0\0\0",
    "does not describe": struct.pack("<Q", 8) + b'{"a":{}}',
    "came before GGUF": b"tjgg\3\0\0\0",
    "HDF5": b"\x89HDF\r\n\x1a\n\0\0",
    "not a model in a known format": b"Dear diary,\n",
    "known format": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "truncated|cut short": ONNX[:5000],
    "zip file is damaged": zipped({"a.onnx": ONNX})[:-30],
    "gzip file is damaged": gzip.compress(ONNX)[:-30],
    "damaged or cut short": tarred({"a.onnx": ONNX})[:-300],
    "inside archives": gzip.compress(gzip.compress(gzip.compress(ONNX))),
}


@pytest.mark.parametrize("cause", NOT_MODELS)
def test_a_refusal_names_the_file_and_what_it_is(cause, read_bytes):
    with pytest.raises(ReadError, match=f"^given: .*({cause})"):
        read_bytes(NOT_MODELS[cause])


def test_a_missing_file_is_called_by_the_name_given(tmp_path):
    with pytest.raises(ReadError, match=r"^mine\.onnx: no such file"):
        read(tmp_path / "absent", name="mine.onnx")


def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ReadError, match="pipe or a device"):
        read(tmp_path / "pipe")


def use_reader(monkeypatch, read):
    only = Format("test", "Test", (Form(lambda source: True, lambda: read),))
    monkeypatch.setattr(formats, "built_in", lambda: [only])


def test_a_fault_in_a_reader_becomes_a_read_error(read_bytes, monkeypatch):
    use_reader(monkeypatch, lambda source: (view := memoryview(source.data))[len(view)])
    with pytest.raises(ReadError, match=r"^given: .*IndexError"):
        read_bytes(ONNX)
    assert gc.isenabled()


def test_the_collector_is_off_and_the_file_mapped_only_while_reading(read_bytes, monkeypatch):
    seen = []
    use_reader(monkeypatch, lambda source: seen.extend([source.data, gc.isenabled()]) or Model("test"))
    read_bytes(ONNX)
    assert (seen[0].closed, seen[1], gc.isenabled()) == (True, False, True)


def test_readers_are_imported_when_needed_or_on_preload():
    loaded = "print('opscope.formats.onnx.graphs' in sys.modules)"
    code = f"import sys; from opscope import loading; {loaded}; loading.preload(); {loaded}"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]


def test_gzip_holds_binary_or_text(read_bytes):
    assert read_bytes(gzip.compress(ONNX)).format == "onnx"
    assert read_bytes(gzip.compress(GRAPH)).format == "tensorflow"


def test_the_one_model_is_found_among_other_files(read_members):
    clutter = {"__MACOSX/a/._m": ONNX, ".git/m": ONNX, "README.md": b"# Mine\n", "config.json": b'{"a": 1}'}
    model = read_members(clutter | {"a/модель.gz": gzip.compress(ONNX)})
    assert (model.format, model.metadata["File"]) == ("onnx", "a/модель.gz")


def test_a_saved_model_is_one_model_whatever_its_assets(read_members):
    assert read_members({"1/saved_model.pbtxt": SAVED_MODEL, "1/assets/a.onnx": ONNX}).format == "tensorflow"


def test_external_data_is_looked_for_beside_the_model(read_members, tmp_path):
    import onnx

    model = onnx.load_from_string(ONNX)
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    assert not read_members(
        {f"a/{name}": (tmp_path / name).read_bytes() for name in ("m.onnx", "m.data")}
    ).findings
    assert read(tmp_path / "m.onnx", alone=True).findings


def test_several_models_are_listed(read_members):
    with pytest.raises(ReadError, match=r"^given: it holds several models \(a.onnx, b/c.pbtxt\)"):
        read_members({"a.onnx": ONNX, "b/c.pbtxt": GRAPH})


@pytest.mark.parametrize("name", formats.BUILT_IN)
def test_a_model_that_opened_before_its_neighbour_could_be_read_still_opens(name, tmp_path):
    for title, write in forms_of(name).items():
        folder = tmp_path / title
        folder.mkdir()
        save(write(chain(2)), folder / "a")
        if any(edition_of(entry_of(place)) > 1 for place in find_models(folder)):
            model = read(fill(folder, {"z.onnx": ONNX}))
            assert (model.metadata["File"], model.findings[-1].code) == ("z.onnx", "other-files"), title


def test_a_checkpoint_does_not_hide_a_model_that_opened_before_it_could_be_read(read_members):
    members = {"config.json": b'{"model_type": "novel"}', "model.safetensors": b"", "net.bin": ONNX}
    assert read_members(members).metadata["File"] == "net.bin"


def test_the_forms_of_the_first_edition_stay_as_they_were_released():
    counts = {each.name: sum(form.edition == 1 for form in each.forms) for each in formats.built_in()}
    assert sum(counts.values()) == 19 and not counts["pytorch"]


def test_a_damaged_neighbour_is_mentioned(read_members):
    (finding,) = read_members({"a.onnx": ONNX[:5000], "b.onnx": ONNX}).findings
    assert finding.code == "other-files"
    assert "a.onnx" in finding.message


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"notes.txt": b"hello"}, "^given: no model was found in it$"),
        ({"onnx/model.onnx": LFS}, "onnx/model.onnx, this is a Git LFS pointer"),
        ({"a/m.pbtxt": GRAPH[:60]}, r"^given/a/m.pbtxt, line \d+: "),
        ({"m.pbtxt": GRAPH.replace(b"frames", b"tr\xe8s")}, "m.pbtxt, line 2: the text is not UTF-8"),
    ],
)
def test_without_a_readable_model_the_message_says_why(members, message, read_members):
    with pytest.raises(ReadError, match=message):
        read_members(members)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../../escaped", "a\\..\\..\\..\\escaped", "{outside}/escaped"])
def test_a_member_never_lands_outside(pack, name, read_bytes, tmp_path):
    with pytest.raises(ReadError, match="leads outside"):
        read_bytes(pack({name.format(outside=tmp_path): ONNX}))
    assert not (tmp_path / "escaped").exists()


def test_links_out_of_a_folder_are_not_followed(tmp_path):
    fill(tmp_path, {"outside/saved_model.pbtxt": SAVED_MODEL, "inside/notes": b"hello"})
    (tmp_path / "inside/saved_model.pbtxt").symlink_to(tmp_path / "outside/saved_model.pbtxt")
    (tmp_path / "inside/folder").symlink_to(tmp_path / "outside")
    (tmp_path / "inside/loop").symlink_to("loop")
    with pytest.raises(ReadError, match="links that lead outside it are not followed"):
        read(tmp_path / "inside")


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_file_bytes", ONNX),
        ("max_text_bytes", GRAPH),
        ("max_text_bytes", gzip.compress(GRAPH)),
        ("max_operators", ONNX),
        ("max_archive_members", zipped(dict.fromkeys("abc", b""))),
        ("max_archive_members", tarred(dict.fromkeys("abc", b""))),
        ("max_inflated_bytes", zipped({"a": ONNX})),
        ("max_inflated_bytes", tarred({"a": ONNX})),
        ("max_inflated_bytes", gzip.compress(ONNX)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_limit(limit, content, read_bytes):
    with pytest.raises(ReadError, match=f"^given: .* 2 .*{limit}"):
        read_bytes(content, **{limit: 2})


def test_a_crowded_zip_is_refused_without_listing_it(read_bytes, monkeypatch):
    content = zipped(dict.fromkeys("abc", b""))
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(ReadError, match="max_archive_members"):
        read_bytes(content, max_archive_members=2)


def test_a_large_gzip_of_something_else_is_refused_without_inflating_it(read_bytes):
    with pytest.raises(ReadError, match="not a model in a known format"):
        read_bytes(gzip.compress(bytes(2**20), compresslevel=0), max_inflated_bytes=2)


def test_an_archive_and_one_inside_it_share_the_limit(read_bytes):
    members = {"a.gz": gzip.compress(ONNX), "padding": bytes(len(ONNX))}
    with pytest.raises(ReadError, match="max_inflated_bytes"):
        read_bytes(zipped(members), max_inflated_bytes=2 * len(ONNX))


def test_find_models_lists_files_and_saved_models_by_content(tmp_path):
    long_text = GRAPH + "# 注释\n".encode() * 50_000
    models = {"a.bin": ONNX, "b/long": long_text, "c/saved_model.pbtxt": SAVED_MODEL}
    fill(tmp_path, models | {"b/notes.onnx": b"hello", "c/assets/a.onnx": ONNX, ".cache/a.onnx": ONNX})
    assert list(find_models(tmp_path)) == [tmp_path / "a.bin", tmp_path / "b/long", tmp_path / "c"]


def test_find_models_agrees_with_the_corpus(corpus):
    listed = {
        corpus / row.split('"')[3] for row in (corpus / "manifest.jsonl").read_text("utf-8").splitlines()
    }
    expected = {path.parent if path.stem == "saved_model" else path for path in listed}
    assert set(find_models(corpus)) - {corpus / "manifest.jsonl"} == expected
