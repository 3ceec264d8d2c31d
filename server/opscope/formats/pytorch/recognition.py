"""Tells PyTorch's pickled files from all others. Any file may be asked about, so this imports little."""

import re

from opscope.parsing import archives, zipped
from opscope.parsing.source import Source

MAGIC = 0x1950A86A20F9469CFC6C
# As the first pickle holds it: in binary, perhaps inside a frame.
_LEGACY = re.compile(rb"\x80[\x02-\x05](?:\x95.{8})?\x8a\x0a" + re.escape(MAGIC.to_bytes(10, "little")), re.S)
_FIRST_MEMBER = re.compile(r"[^/]+/(?:data\.pkl|data/\d+|extra/[^/]+)")
_TAR_MEMBERS = (b"sys_info\0", b"pickle\0", b"tensors\0", b"storages\0")
_AFTER_EXTENDED_HEADER = 1024


def folder_in(names: list[str]) -> str | None:
    """The one folder of the archive, which is named after the file as it was first saved."""
    listed = set(names)
    folders = (name.removesuffix("data.pkl") for name in names if re.fullmatch(r"[^/]+/data\.pkl", name))
    return next((each for each in folders if {f"{each}version", f"{each}.data/version"} & listed), None)


def is_zip(source: Source) -> bool:
    if (names := zipped.member_names(source)) is None:
        return any(map(_FIRST_MEMBER.fullmatch, zipped.first_names(source)[:1]))
    return folder_in(names) is not None


def is_legacy(source: Source) -> bool:
    return bool(_LEGACY.match(source.data[:32]))


def is_tar(source: Source) -> bool:
    head = source.data[: 2 * _AFTER_EXTENDED_HEADER]
    return archives.is_tar(head) and any(
        head.startswith(_TAR_MEMBERS, at) for at in (0, _AFTER_EXTENDED_HEADER)
    )
