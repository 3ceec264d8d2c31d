"""Reading, serving in place, downloading, pushing and uploading agree on a model's files."""

import gzip
import io
import os
import shutil
import zipfile

import pytest

import opscope
from opscope import loading
from opscope.cli.push_body import parts_of
from tests.access.team import ok
from tests.library.places import MODELS, api, page
from tests.support.server import client_of, running_server
from tests.support.uploads import stored, with_external_weights

SAVED_MODEL = 'meta_graphs { graph_def { node { name: "v" op: "VarHandleOp" } } }'


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def hub_snapshot(hub, files, shared=False):
    """As Hugging Face caches a repository. With `shared`, the blobs link on to those of the whole cache."""
    repository = hub / "models--owner--net"
    for number, (name, content) in enumerate(files.items()):
        blob = repository / "blobs" / f"{number:040}"
        if shared:
            write(hub / "blobs" / ".huggingface-shared-blobs", b"1\n")
            link(blob, write(hub / "blobs" / f"{number:02}" / f"{number:064}", content))
        else:
            write(blob, content)
        link(repository / "snapshots" / "r" / "onnx" / name, blob)
    return repository / "snapshots" / "r" / "onnx"


def codes(path):
    return [finding.code for finding in loading.read(path).findings if "external" in finding.code]


def pushed(path):
    return {part.name: part.path.read_bytes() for part in parts_of([path])}


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def files(tmp_path):
    return with_external_weights(tmp_path / "export")


@pytest.mark.parametrize("shared", [False, True])
def test_a_model_in_hugging_faces_cache_has_its_weights(tmp_path, files, shared):
    snapshot = hub_snapshot(tmp_path / "hub", files, shared)
    for path in (snapshot / "net.onnx", snapshot, tmp_path / "hub"):
        assert codes(path) == []
        assert opscope.load(path).weight("w")["mean"] == 1
    assert pushed(snapshot / "net.onnx") == files
    assert pushed(snapshot) == {f"onnx/{name}": content for name, content in files.items()}


def test_links_to_both_files_of_a_model_are_that_model(tmp_path, files):
    for name in files:
        link(tmp_path / "latest" / name, tmp_path / "export" / name)
    assert pushed(tmp_path / "latest" / "net.onnx") == files
    link(tmp_path / "latest" / "weights.bin", write(tmp_path / "export" / "private", bytes(4096)))
    assert codes(tmp_path / "latest" / "net.onnx") == ["external-data-outside-folder"]


@pytest.mark.parametrize("through_own_blob", [False, True])
@pytest.mark.parametrize("target", ["private", "hub/models--other--net/blobs/1f", "hub/blobs/1f/1f"])
def test_a_link_in_the_cache_leads_to_no_other_file(tmp_path, files, target, through_own_blob):
    snapshot = hub_snapshot(tmp_path / "hub", files)
    weights = snapshot / "weights.bin"
    link(weights.resolve() if through_own_blob else weights, write(tmp_path / target, bytes(4096)))
    assert codes(snapshot / "net.onnx") == ["external-data-outside-folder"]
    with pytest.raises(opscope.ReadError, match="not with the model"):
        opscope.load(snapshot / "net.onnx").weight("w")
    assert (list(pushed(snapshot / "net.onnx")), list(pushed(snapshot))) == (["net.onnx"], ["onnx/net.onnx"])


@pytest.mark.parametrize("location", ["weights.bin", ".hidden", "deep/er/w"])
def test_push_sends_what_the_model_names_and_nothing_else(tmp_path, location, capsys):
    files = with_external_weights(tmp_path / "export", location)
    assert pushed(tmp_path / "export") == {f"export/{name}": content for name, content in files.items()}
    write(tmp_path / "export" / "net.onnx.data", b"stale")
    assert pushed(tmp_path / "export" / "net.onnx") == files
    packed = write(tmp_path / "export" / "net.gz", gzip.compress(files["net.onnx"]))
    assert list(pushed(packed)) == ["net.gz", location]
    assert capsys.readouterr().err == ""
    (tmp_path / "export" / location).unlink()
    assert list(pushed(packed)) == ["net.gz"]
    assert capsys.readouterr().err == f"Left out, as it is not with the model that names it: {location}\n"


def test_a_saved_models_file_brings_its_variables(tmp_path):
    names = ["saved_model.pbtxt", "variables/variables.index", "assets/words.txt"]
    for name in (*names, "unrelated.txt"):
        write(tmp_path / name, SAVED_MODEL.encode())
    assert list(pushed(tmp_path / names[0])) == names


def test_a_loaded_model_notices_that_its_weight_file_was_rewritten(tmp_path, files):
    original = opscope.load(tmp_path / "export" / "net.onnx")._original
    assert not original.has_changed()
    os.utime(tmp_path / "export" / "weights.bin", (1, 1))
    assert original.has_changed()


def test_a_model_served_in_place_follows_its_weight_file(tmp_path, files):
    def findings():
        ok(client.get(page(model, "/overview")))
        seen = ok(client.get(page(model, "/analysis"))), ok(client.get(api(model, "/check")))
        return {"missing-external-data" in str(answer) for answer in seen}

    def comparison():
        both = {"id": f"{model['id']}~{copy['id']}"}
        ok(client.get(page(both, "/overview")))
        return ok(client.get(page(both, "/comparison")))

    shutil.copytree(tmp_path / "export", tmp_path / "copy")
    (weights := tmp_path / "export" / "weights.bin").unlink()
    arguments = (tmp_path / "data", tmp_path / "export" / "net.onnx", tmp_path / "copy", "--workers", "1")
    with running_server(*arguments) as url, client_of(url) as client:
        copy, model = ok(client.get(MODELS, params={"sort": "created", "order": "asc"}))["items"]
        if not zipfile.is_zipfile(io.BytesIO(client.get(api(copy, "/file")).content)):
            copy, model = model, copy
        assert unzipped(client.get(api(copy, "/file"))) == files
        assert findings() == {True}
    weights.write_bytes(files["weights.bin"])
    with running_server(*arguments) as url, client_of(url) as client:
        assert findings() == {False}
        assert ok(client.get(api(model)))["size"] == sum(map(len, files.values()))
        same, before = comparison(), weights.stat()
        weights.write_bytes(bytes(4096))
        os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert comparison() != same
        again = stored(client, ("net.zip", client.get(api(model, "/file")).content))
        assert ok(client.get(f"{again}/weights/w0"))["zeros"] == 1024
