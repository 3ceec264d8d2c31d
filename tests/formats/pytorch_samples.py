"""Writes PyTorch's files without PyTorch, opcode by opcode, so that a pickle can name anything."""

import io
import math
import pickle
import struct
import tarfile
import zipfile
from dataclasses import dataclass, field

import numpy as np

MAGIC = 0x1950A86A20F9469CFC6C
KINDS = {"float32": "Float", "float64": "Double", "float16": "Half", "int64": "Long", "int8": "QInt8"}


@dataclass(eq=False)
class Named:
    name: str  # "module name"


@dataclass(eq=False)
class Call:
    maker: object
    arguments: tuple = ()
    state: object = None
    opcode: bytes = pickle.REDUCE


@dataclass(eq=False)
class Storage:
    values: np.ndarray
    kind: Named = field(init=False)

    def __post_init__(self):
        self.kind = Named(f"torch {KINDS.get(self.values.dtype.name, 'Byte')}Storage")


def instance(name, state):
    return Call(Named(name), (), state, pickle.NEWOBJ)


def view(storage, first, shape, strides):
    hooks = Call(Named("collections OrderedDict"))
    return Call(Named("torch._utils _rebuild_tensor_v2"), (storage, first, shape, strides, False, hooks))


def tensor(values, dtype="float32"):
    values = np.asarray(values, dtype)
    strides = tuple(math.prod(values.shape[axis + 1 :]) for axis in range(values.ndim))
    return view(Storage(values.ravel()), 0, values.shape, strides)


def ones(*shape):
    return tensor(np.ones(shape))


def quantized(codes, *settings):
    arguments = (
        *tensor(codes, "int8").arguments[:4],
        (Named("torch per_tensor_affine"), *settings),
        False,
        {},
    )
    return Call(Named("torch._utils _rebuild_qtensor"), arguments)


def module(name, parameters=(), buffers=(), **children):
    tables = {"_parameters": dict(parameters), "_buffers": dict(buffers), "_modules": children}
    return instance(name, {"training": False, **tables})


class Writer:
    def __init__(self, persistent):
        self.storages = []
        self._persistent = persistent
        self._memo = {}

    def dumps(self, item):
        return b"\x80\x02" + self._of(item) + pickle.STOP

    def _of(self, item):
        match item:
            case Storage():
                self.storages += [] if item in self.storages else [item]
                return self._of(self._persistent(item, str(self.storages.index(item)))) + pickle.BINPERSID
            case Named(name):
                return pickle.GLOBAL + name.replace(" ", "\n").encode() + b"\n"
            case Call() if item in self._memo:
                return pickle.LONG_BINGET + self._memo[item]
            case Call(maker, arguments, state, opcode):
                made = self._of(maker) + self._of(arguments) + opcode + pickle.LONG_BINPUT
                made += self._memo.setdefault(item, struct.pack("<I", len(self._memo)))
                return made + (b"" if state is None else self._of(state) + pickle.BUILD)
            case dict():
                return b"}(" + b"".join(self._of(part) for pair in item.items() for part in pair) + b"u"
            case list() | tuple():
                return b"(" + b"".join(map(self._of, item)) + (b"l" if isinstance(item, list) else b"t")
            case str():
                return pickle.BINUNICODE + struct.pack("<I", len(item.encode())) + item.encode()
        return pickle.dumps(item, 2)[2:-1]


def pickled(stem, item):
    writer = Writer(lambda storage, key: ("storage", storage.kind, key, "cpu", len(storage.values)))
    members = {f"{stem}.pkl": writer.dumps(item)}
    return members | {f"{stem}/{key}": each.values.tobytes() for key, each in enumerate(writer.storages)}


def archive(members, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as written:
        for name, member in (members | {"version": "3\n"}).items():
            written.writestr(f"net/{name}", member)
    return content.getvalue()


def zipped(item):
    return archive(pickled("data", item))


def compressed(item):
    return archive(pickled("data", item), zipfile.ZIP_DEFLATED)


def counted(storage):
    return struct.pack("<q", len(storage.values)) + storage.values.tobytes()


def legacy(item):
    writer = Writer(lambda storage, key: ("storage", storage.kind, key, "cpu", len(storage.values), None))
    pickles = [writer.dumps(each) for each in (MAGIC, 1001, {"little_endian": True}, item)]
    keys = writer.dumps([str(key) for key in range(len(writer.storages))])
    return b"".join([*pickles, keys, *map(counted, writer.storages)])


def tarred(tensors):
    """Of a flat state dictionary."""
    dumps = Writer(None).dumps
    views = [each.arguments[:4] for each in tensors.values()]
    storages = list(dict.fromkeys(storage for storage, *_ in views))
    members = {"sys_info": dumps({}), "storages": dumps(len(storages)), "tensors": dumps(len(views))}
    for key, storage in enumerate(storages):
        members["storages"] += dumps((key, "cpu", storage.kind)) + counted(storage)
    members["storages"] += dumps([])
    pairs = b""
    for key, (name, (storage, first, shape, strides)) in enumerate(zip(tensors, views, strict=True), 10**6):
        members["tensors"] += dumps((key, storages.index(storage), Named("torch FloatTensor")))
        members["tensors"] += struct.pack(f"<{2 * len(shape) + 2}q", len(shape), *shape, *strides, first)
        pairs += dumps(name)[2:-1] + dumps(str(key))[2:-1] + pickle.BINPERSID
    members["pickle"] = b"\x80\x02}(" + pairs + b"u."
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:", format=tarfile.PAX_FORMAT) as written:
        for name, member in members.items():
            header = tarfile.TarInfo(name)
            header.size, header.mtime = len(member), 0.5
            written.addfile(header, io.BytesIO(member))
    return content.getvalue()


def script(code, root, constants=()):
    """`code` is the text of `__torch__.py`."""
    members = pickled("data", root) | {"code/__torch__.py": code} | pickled("constants", tuple(constants))
    return archive(members)
