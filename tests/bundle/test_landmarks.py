"""A node is found again in a later export, or not at all."""

import random

import msgspec
import pytest

from opscope.bundle.storage.landmarks import Landmark, Witness
from opscope.ir import node_id
from tests.bundle.models import Sketch, random_model


def chain(words, naming=""):
    """An operator is written as `Relu`, or with a name of its own as `Relu=act`. A star marks one."""
    sketch = Sketch()
    sketch.input("0")
    for at, word in enumerate(words.replace("*", "").split()):
        op, _, own = word.partition("=")
        node = sketch.op(str(at + 1), op, str(at))
        sketch.model.nodes[node].name = own or naming.format(at)
    sketch.output("y", str(at + 1))
    return sketch.model


def starred(words):
    return next((f"o{at}" for at, word in enumerate(words.split()) if "*" in word), None)


def followed(opened, before, after, naming=""):
    mark = opened(chain(before, naming)).landmarks.of(starred(before))
    stored = msgspec.json.decode(msgspec.json.encode(mark), type=Landmark)
    return opened(chain(after, naming)).landmarks.find(stored)


def layers(count, star=None):
    return " ".join(f"MatMul=layer.{at}/fc {'*' * (at == star)}Relu=layer.{at}/act" for at in range(count))


@pytest.mark.parametrize("naming", ["", "n{}"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Relu *Sigmoid Tanh", "Abs Relu *Sigmoid Tanh"),
        ("Relu *Sigmoid Tanh", "*Sigmoid Tanh"),
        ("Relu *Relu Relu", "Abs Relu *Relu Relu"),
        ("Relu " * 50 + "*Relu " + "Relu " * 50, "Abs " + "Relu " * 50 + "*Relu " + "Relu " * 50),
        ("Exp *Relu Neg Relu", "Relu Abs Exp *Relu Neg Relu"),
        ("Exp *Relu Neg Abs Relu Log", "Abs Relu Log Exp *Relu Neg"),
        # Gone, or no longer to be told from another.
        ("Relu *Sigmoid Tanh", "Relu Softmax Tanh"),
        ("Relu *Sigmoid Tanh", "Sin Cos Sigmoid Exp"),
        ("Exp *Relu Neg Relu", "Exp Elu Neg Relu"),
        ("*Relu Relu Tanh", "Relu Tanh"),
        ("Relu *Relu Relu", "Relu Relu Relu Relu"),
        ("Relu " * 50 + "*Relu " + "Relu " * 50, "Abs " + "Relu " * 102),
    ],
)
def test_without_telling_names_the_wiring_decides(opened, naming, before, after):
    assert followed(opened, before, after, naming) == starred(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Exp *Relu=act Neg", "Sin Cos *Relu=act Log"),
        ("Exp *Relu=/Relu Neg", "Relu=/Relu Exp *Relu=/Relu_1 Neg"),
        (layers(24, star=10), layers(12, star=10)),
        (layers(24, star=10), layers(30, star=10)),
        (layers(24, star=10), layers(24, star=10).replace(" MatMul", " Cast MatMul")),
        (layers(24, star=10), layers(24, star=10).replace("Relu=layer.2/", "Gelu=layer.2/")),
        (layers(24, star=20), layers(12)),
        ("Exp *Relu=act Neg", "Exp Elu=act Neg"),
    ],
)
def test_a_telling_name_is_followed(opened, before, after):
    assert followed(opened, before, after) == starred(after)


@pytest.mark.parametrize("seed", range(10))
def test_in_an_equal_model_every_node_is_itself(opened, seed):
    model = random_model(random.Random(seed))
    one, other = opened(model).landmarks, opened(model).landmarks
    ids = [node_id(node) for node in model.nodes]
    assert [other.find(one.of(each)) for each in ids] == ids


def test_a_stored_landmark_keeps_working(opened):
    stored = Landmark(
        label=16284804244795021789,
        count=1,
        name=None,
        all_names=0,
        earlier_names=0,
        witnesses={
            "before 1": Witness(hash=1228494902047603068, count=1, rank=0),
            "after 16": Witness(hash=15134140551311497598, count=1, rank=0),
        },
    )
    assert opened(chain("Abs Relu Sigmoid Tanh")).landmarks.find(stored) == "o2"
