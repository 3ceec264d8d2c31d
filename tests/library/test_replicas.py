"""Two replicas that share only PostgreSQL and a bucket."""

import contextlib
import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
from onnx import helper, numpy_helper
from sqlalchemy import update

from opscope.library import schema
from tests.access.team import ok
from tests.library.places import MODELS, add, api, listed, page, send
from tests.library.relay import relay_to
from tests.support.server import wait_until
from tests.support.uploads import begin_upload, chain_bytes, detail, multipart, upload, with_external_weights

WEIGHT_BYTES = 2**20


def heavy(seed, count=4):
    """A model's bytes, and its weights."""
    weights = np.random.default_rng(seed).random((count, 512, 512), np.float32)
    nodes = [helper.make_node("MatMul", [f"t{i}", f"w{i}"], [f"t{i + 1}"]) for i in range(count)]
    ends = [helper.make_tensor_value_info(f"t{i}", 1, [1, 512]) for i in (0, count)]
    tensors = [numpy_helper.from_array(weight, f"w{i}") for i, weight in enumerate(weights)]
    return helper.make_model(
        helper.make_graph(nodes, "g", ends[:1], ends[1:], tensors)
    ).SerializeToString(), weights


def weight_id(client, model, name):
    waiting = ok(client.get(api(model, "/graph")))["graphs"][0]["children"]
    while (box := waiting.pop())["name"] != name:
        waiting += box.get("children", ())
    return box["id"]


def values(client, model, name):
    return np.load(
        io.BytesIO(client.get(api(model, f"/weights/{weight_id(client, model, name)}/npy")).content)
    )


@pytest.fixture(scope="module")
def cluster(new_place, tmp_path_factory):
    """The place, the relay, and a client of each replica. Both start at once, on an empty database."""
    place = new_place("hosted")
    with (
        relay_to(place.s3.endpoint) as relay,
        contextlib.ExitStack() as stack,
        ThreadPoolExecutor(2) as threads,
    ):
        place.variables |= relay.variables()
        replicas = [place.serving(folder=tmp_path_factory.mktemp("replica")) for _ in range(2)]
        yield place, relay, *threads.map(stack.enter_context, replicas)


@pytest.fixture
def relay(cluster):
    relay = cluster[1]
    relay.fetched.clear()
    yield relay
    relay.intercept = lambda *_: None


def test_any_replica_serves_any_model_without_fetching_its_original(cluster, relay):
    place, _, first, second = cluster
    content, weights = heavy(0)
    earlier, model = add(first, heavy(1, 3)[0], "heavy.onnx"), add(first, content, "heavy.onnx")
    assert ok(second.get(api(model))) == model
    for address in (page(model, "/overview?analysed=true"), api(model, "/graph")):
        assert ok(second.get(address)) == ok(first.get(address))
    assert relay.bytes_from("originals") == 0
    assert 0 < relay.bytes_from("derived") < WEIGHT_BYTES
    assert (values(second, model, "w2") == weights[2]).all()
    assert relay.bytes_from("originals") == WEIGHT_BYTES
    assert second.get(api(model, "/file")).content == content
    compared = ok(second.get(api(earlier, f"/diff/{model['id']}")))
    assert compared["values"]
    assert compared["uncompared"] == []
    for item in (earlier, model):
        ok(second.delete(api(item, "?purge=true")), 204)
        detail(first.get(page(item, "/overview")), 404)
    assert place.objects() == place.objects("derived") == []


def test_several_files_come_back_from_the_bucket(cluster, tmp_path):
    _, _, first, second = cluster
    files = {f"run/{name}": content for name, content in with_external_weights(tmp_path, "a/w.bin").items()}
    model = ok(upload(first, *files.items()), 201)
    assert (values(second, model, "w") == np.ones((32, 32))).all()
    with zipfile.ZipFile(io.BytesIO(second.get(api(model, "/file")).content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_what_the_bucket_lacks_is_derived_again_once(cluster, relay):
    place, _, first, second = cluster
    content, weights = heavy(2)
    before = set(place.objects("derived"))
    model = add(first, content)
    made = set(place.objects("derived")) - before
    for name in made:  # as an earlier release would have named them
        key, client = place.key("derived") + name, place.s3.client()
        client.delete_object(Bucket="opscope", Key=key)
        client.put_object(Bucket="opscope", Key=key.replace("-", "-old"), Body=b"")
    ok(second.get(page(model, "/details?id=o0")))  # the first view would not wait for the whole build
    assert set(place.objects("derived")) - before == made
    assert (values(first, model, "w0") == weights[0]).all()
    assert relay.bytes_from("originals") == len(content) + WEIGHT_BYTES


def test_a_damaged_bundle_in_the_bucket_is_replaced(cluster):
    place, _, first, second = cluster
    before = set(place.objects("derived"))
    model = add(first, chain_bytes(7))
    for name in set(place.objects("derived")) - before:
        place.s3.client().put_object(Bucket="opscope", Key=place.key("derived") + name, Body=b"damaged" * 99)
    assert (values(first, model, "w") == 1).all()
    assert ok(second.get(page(model, "/overview")))["ops"] == 7


@pytest.mark.parametrize(
    ("refusal", "status", "cause"),
    [((507, "XMinioStorageFull"), 507, "is full"), ((403, "AccessDenied"), 503, "AccessDenied")],
)
def test_a_bucket_that_refuses_midway_leaves_nothing(cluster, relay, refusal, status, cause):
    place, _, first, _ = cluster
    before = listed(first, "id"), place.objects(), place.objects("derived")
    relay.intercept = lambda method, path: method == "PUT" and path.endswith(".sqlite") and refusal
    assert cause in detail(send(first, chain_bytes(9)), status)
    assert (listed(first, "id"), place.objects(), place.objects("derived")) == before


def test_a_replica_killed_mid_upload_costs_only_that_upload(cluster, relay, tmp_path, monkeypatch):
    place, _, _, survivor = cluster
    content, reached, released = heavy(3, 20)[0], threading.Event(), threading.Event()

    def hold_the_last_part(method, path):
        if "partNumber=2" in path:
            reached.set()
            released.wait()
            return 500, "InternalError"
        return None

    def begun():
        found = place.s3.client().list_multipart_uploads(Bucket="opscope", Prefix=place.key("originals"))
        return found.get("Uploads", [])

    with place.serving(folder=tmp_path) as doomed:
        answered = add(doomed, chain_bytes(11), "answered.onnx")
        before = listed(survivor, "id"), place.objects()
        relay.intercept = hold_the_last_part
        body = multipart(("lost.onnx", content))
        with begin_upload(doomed.server.url, body), begin_upload(doomed.server.url, body[:999], len(body)):
            wait_until(reached.is_set)
            doomed.server.process.kill()
            doomed.server.process.wait()
    released.set()
    relay.intercept = lambda *_: None
    assert (listed(survivor, "id"), place.objects()) == before
    assert ok(survivor.get(api(answered, "/graph")))["totals"]["ops"] == 11
    again = add(survivor, content, "lost.onnx")
    assert (again["version"], len(begun())) == (1, 1)

    place.enter(monkeypatch)
    with place.opened() as (database, uploads):
        with database.writing() as connection:  # as if hours had passed
            connection.execute(update(schema.loose_files).values(due=datetime.now(UTC)))
        uploads.collect()
    assert begun() == []
    assert survivor.get(api(again, "/file")).content == content
    assert ok(survivor.get(page(again, "/overview")))["ops"] == 20


def test_a_replica_outlives_its_database_connections(cluster, postgresql):
    place, _, first, _ = cluster
    ok(first.get(MODELS))
    postgresql.end_connections(place.variables["OPSCOPE_DATABASE_URL"])
    assert add(first, chain_bytes(12))["ops"] == 12
