"""Message classes for our own .proto files, which the build compiles into descriptors."""

from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


@cache
def _pool(package: str) -> descriptor_pool.DescriptorPool:
    # A private pool, so that our names never clash with an imported framework's.
    pool = descriptor_pool.DescriptorPool()
    compiled = files(package).joinpath(f"{package.rpartition('.')[2]}.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        pool.Add(file)
    return pool


def message_class(package: str, name: str) -> Any:
    """The class of the message with the full name `name` in a package's `.proto` file."""
    return message_factory.GetMessageClass(_pool(package).FindMessageTypeByName(name))
