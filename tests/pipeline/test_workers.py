import re
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from google.protobuf.internal.encoder import _VarintBytes
from onnx import GraphProto, ModelProto, TensorProto

from tests.pipeline import misbehaving
from tests.support.server import client_of, server_process, wait_until
from tests.support.uploads import (
    begin_upload,
    chain,
    chain_bytes,
    detail,
    files_in,
    multipart,
    stored,
    upload,
)


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    return misbehaving.install(tmp_path_factory.mktemp("plug-in"))


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    """A model with a 3 GiB weight, which is a hole in the file and takes no room on disk."""
    size = 3 * 2**30
    head = TensorProto(name="big", data_type=TensorProto.UINT8, dims=[size]).SerializeToString()
    head += field_head(TensorProto.RAW_DATA_FIELD_NUMBER, size)
    for number in (GraphProto.INITIALIZER_FIELD_NUMBER, ModelProto.GRAPH_FIELD_NUMBER):
        head = field_head(number, len(head) + size) + head
    model = chain()
    graph = model.graph.SerializeToString()
    model.ClearField("graph")
    path = tmp_path_factory.mktemp("heavy") / "heavy.onnx"
    with path.open("wb") as file:
        file.write(model.SerializeToString() + field_head(ModelProto.GRAPH_FIELD_NUMBER, len(graph)) + graph)
        file.write(head)
        file.truncate(file.tell() + size)
    return path


def field_head(number, length):
    return _VarintBytes(number << 3 | 2) + _VarintBytes(length)


@pytest.fixture(scope="module")
def server(data_dir, plug_in, heavy):
    with server_process(data_dir, heavy, "--max-worker-bytes", "400MB", env=plug_in) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with client_of(server.url) as client:
        yield client


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "pid"


def order(action, marker=""):
    return "odd.txt", f"{misbehaving.MARK} {action} {marker}".strip().encode()


def worker_at(marker):
    wait_until(marker.exists)
    return psutil.Process(int(marker.read_text()))


def workers_of(server):
    return psutil.Process(server.process.pid).children()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_worker_fails_its_own_upload_and_is_replaced(server, client, data_dir, marker):
    with ThreadPoolExecutor() as threads:
        doomed = threads.submit(upload, client, order("wait", marker))
        worker = worker_at(marker)
        stored(client, ("meanwhile.onnx", chain_bytes()))
        worker.kill()
        assert detail(doomed.result(), 422).startswith("odd.txt: the process reading it was killed")
    assert not [name for name in files_in(data_dir) if name.startswith("scratch")]
    wait_until(lambda: len(set(workers_of(server)) - {worker}) == 2)


def test_workers_that_die_while_idle_fail_nobody(server, client):
    stored(client, ("before.onnx", chain_bytes()))
    for worker in workers_of(server):
        worker.kill()
    stored(client, ("after.onnx", chain_bytes()))


def test_leaving_cancels_the_parse(server, client, data_dir, marker):
    def progress():
        return client.get("/api/page/progress/mine").json()

    before = files_in(data_dir), client.get("/api/v1/models").json()
    with begin_upload(server.url, multipart(order("wait", marker)), token="mine"):
        worker = worker_at(marker)
        wait_until(lambda: progress()["stage"] == "reading")
    wait_until(lambda: progress()["stage"] == "idle")
    assert has_ended(worker)
    assert (files_in(data_dir), client.get("/api/v1/models").json()) == before


@pytest.mark.parametrize("action", ["hoard", "grow"])
def test_the_memory_cap_is_named(client, action):
    assert "400,000,000 bytes of memory, the limit max_worker_bytes" in detail(
        upload(client, order(action)), 422
    )


def test_mapped_weights_do_not_count_against_the_memory_cap(client):
    (item,) = (item for item in client.get("/api/v1/models").json()["items"] if item["name"] == "heavy.onnx")
    response = client.get(f"/api/v1/models/{item['id']}/graph")
    assert response.status_code == 200, response.text
    assert f'"shape":[{3 * 2**30}]' in response.text


def test_what_a_library_prints_is_not_taken_for_a_reply(server, client):
    stored(client, order("print"))
    assert "noise" in server.log()


def test_the_server_itself_loads_no_model_library(server, client):
    address = stored(client, ("net.onnx", chain_bytes()))
    assert client.get(f"{address.replace('/v1/', '/page/')}/overview").status_code == 200

    def has_protobuf(process):
        return any("google/_upb" in mapping.path for mapping in process.memory_maps())

    assert not has_protobuf(psutil.Process(server.process.pid))
    assert any(map(has_protobuf, workers_of(server)))


def test_the_time_cap_ends_a_worker_stuck_in_native_code(tmp_path, plug_in, marker):
    options = ["--max-parse-seconds", "1.5", "--workers", "1"]
    with server_process(tmp_path / "data", *options, env=plug_in) as server, client_of(server.url) as client:
        assert "1.5 s, the limit max_parse_seconds" in detail(upload(client, order("spin", marker)), 422)
        assert not psutil.pid_exists(int(marker.read_text()))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_everything_cleanly(tmp_path, plug_in, marker, stop):
    with (
        server_process(tmp_path / "data", "--workers", "1", env=plug_in) as server,
        client_of(server.url) as client,
        ThreadPoolExecutor() as threads,
        begin_upload(server.url, b"", declared_length=1000),
    ):
        parsing = threads.submit(upload, client, order("spin", marker))
        worker = worker_at(marker)
        server.process.send_signal(stop)
        assert "stopping" in detail(parsing.result(), 503)
        assert server.process.wait() == 0
        assert has_ended(worker)
        assert server.log() == ""
    assert not list((tmp_path / "data" / "scratch").iterdir())


def test_after_a_crash_no_worker_is_left_and_nothing_is_lost(tmp_path, plug_in, marker):
    data_dir = tmp_path / "data"
    with server_process(data_dir, "--workers", "1", env=plug_in) as server, client_of(server.url) as client:
        address = stored(client, ("kept.onnx", chain_bytes()))
        before = files_in(data_dir), client.get("/api/v1/models").json()
        with begin_upload(server.url, multipart(order("spin", marker))):
            worker = worker_at(marker)
            server.process.kill()
            wait_until(lambda: has_ended(worker))
    assert files_in(data_dir) != before[0]
    with server_process(data_dir, "--workers", "1") as server, client_of(server.url) as client:
        assert (files_in(data_dir), client.get("/api/v1/models").json()) == before
        assert client.get(f"{address}/file").content == chain_bytes()


def test_a_worker_that_keeps_memory_is_replaced(client, marker):
    stored(client, order("keep", marker))
    wait_until(lambda: not psutil.pid_exists(int(marker.read_text())))
    stored(client, ("after.onnx", chain_bytes()))


def test_large_exports_wait_visibly_and_delay_no_view(server, client):
    def jobs():
        return dict(re.findall(r'opscope_worker_jobs{state="(\w+)"} (\d+)', client.get("/metrics").text))

    def exporters():
        return [worker for worker in workers_of(server) if worker.cmdline()[-1:] == ["background"]]

    large, small = (stored(client, ("net.onnx", chain_bytes(size))) for size in (9000, 2))
    page = large.replace("/v1/", "/page/")
    with ThreadPoolExecutor() as threads:
        exports = [threads.submit(client.post, f"{page}/export", json={"to": "csv"}) for _ in range(2)]
        (exporter,) = wait_until(exporters)
        exporter.suspend()
        try:
            wait_until(lambda: sum(map(int, jobs().values())) == 2)
            assert jobs()["waiting"] != "0"
            assert client.get(f"{small}/summary").json()["totals"]["ops"] == 2
            assert client.post(f"{small.replace('/v1/', '/page/')}/export", json={"to": "csv"}).is_success
            assert client.get(f"{page}/analysis").is_success
        finally:
            exporter.resume()
        assert all(export.result().text.count("Relu") >= 8999 for export in exports)
    assert not exporters()


def test_a_worker_killed_after_the_first_view_leaves_no_bundle(plug_in, marker, tmp_path):
    name, content = order("linger", marker)
    (path := tmp_path / name).write_bytes(content)
    data = tmp_path / "data"
    with server_process(data, path, env=plug_in) as server, client_of(server.url) as client:
        model = client.get("/", follow_redirects=False).headers["location"].rpartition("/")[2]
        address = f"/api/page/models/{model}"
        early = client.get(f"{address}/overview").raise_for_status().json()
        worker = worker_at(marker)
        wait_until(lambda: any(file.endswith(".tmp") for file in files_in(data)))
        worker.kill()
        assert "was killed" in detail(client.get(f"{address}/details", params={"id": "o0"}), 422)
        assert not [file for file in files_in(data) if file.endswith(".tmp") or file.startswith("bundles")]

        marker.unlink()
        assert client.get(f"{address}/overview").json() == early
        marker.unlink()
        assert client.get(f"{address}/details", params={"id": "o0"}).json()["box"]["op"] == "Relu"
        assert client.get(f"{address}/overview").json() == early


def test_a_file_that_is_rewritten_after_its_first_view_still_gets_its_bundle(plug_in, marker, tmp_path):
    name, content = order("linger", marker)
    (path := tmp_path / name).write_bytes(content)
    with server_process(tmp_path / "data", path, env=plug_in) as server, client_of(server.url) as client:
        model = client.get("/", follow_redirects=False).headers["location"].rpartition("/")[2]
        client.get(f"/api/page/models/{model}/overview").raise_for_status()
        path.write_bytes(b"something else")
        marker.unlink()
        assert client.get(f"/api/page/models/{model}/details?id=o0").json()["box"]["op"] == "Relu"
