"""The record of one family."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from opscope.checkpoints.binding import Renames
from opscope.checkpoints.builder import Builder
from opscope.checkpoints.settings import Settings
from opscope.ir import Json

Build = Callable[[Builder, Settings], None]


@dataclass(frozen=True)
class Family:
    base: str  # the module that holds all but the head
    classes: Mapping[str, Build]  # the first is tried first where a description names none
    defaults: Mapping[str, Json]  # those of the family's configuration class
    fixed: Mapping[str, Json] = field(default_factory=dict)  # settings that are understood at one value alone
    ignored: str = ""  # settings that published files have, and that do not change this family's computation
    renames: Renames = ()
    adopted: str = ""  # `NAME`, if transformers took in its publisher's `modeling_NAME.py`
    bare: str = ""  # the class without a head, if published files mislabel it
