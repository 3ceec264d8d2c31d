"""Places constants in the weights file, and reads the small ones, since shapes and axes are among them."""

from contextlib import ExitStack
from xml.etree.ElementTree import Element

from opscope.formats.openvino import fields, recognition
from opscope.ir import TensorType, Weight, model_files
from opscope.parsing import partial, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.external import ExternalData

_SPARE_BYTES = 4096  # that a file may have after its last constant


def span(holder: Element) -> tuple[int, int] | None:
    offset, size = fields.number(holder.get("offset")), fields.number(holder.get("size"))
    return None if offset is None or size is None else (offset, size)


class Constants:
    def __init__(self, assembly: Assembly, holders: list[Element], files: ExitStack) -> None:
        """`holders` are all the elements that place a constant."""
        source = assembly.source
        self._assembly = assembly
        self._name = recognition.weights_of(source.path.name if source.path else source.name)
        self._external = ExternalData(assembly)
        self._end = max((sum(found) for found in map(span, holders) if found), default=0)
        # A file that is too short may be another model's, so none of it is trusted.
        self._whole = self._external.locate(self._name, 0, self._end) if self._end else Weight()
        path = source.path and self._whole.length and model_files.beside(source.path, self._name)
        self._file = files.enter_context(partial.open_file(path)) if path else None
        self._decoded: dict[tuple[TensorType, int], Weight] = {}
        self._offsets: set[int] = set()

    def weight(self, name: str, type: TensorType, holder: Element | None) -> Weight:
        """For the node that is added next."""
        index = len(self._assembly.model.nodes)
        if holder is None or (found := span(holder)) is None:
            self._assembly.report("weight-size", "error", f"{quoted(name)} has no offset and size.", index)
            return Weight()
        offset, size = found
        needed = values.stored_bytes(type)
        if needed is not None and size < needed:
            message = f"{quoted(name)} holds {size:,} bytes, which do not fit {values.type_text(type)}."
            self._assembly.report("weight-size", "error", message, index)
            return Weight()
        if needed == 0:
            return values.weight(type, [])
        if self._file is None:
            return self._whole
        small = self._decoded.get((type, offset))
        if small is None:
            small = Weight()
            if needed and values.worth_decoding(type):
                self._file.seek(offset)
                count = values.decoded_count(type) or 0
                small = values.weight(type, values.decode(type.dtype, self._file.read(needed), count))
            self._decoded[type, offset] = small
        # The writer stores equal constants once, which does not tie them.
        storage = f"layer {index}" if offset in self._offsets else None
        self._offsets.add(offset)
        return Weight(small.preview, offset, needed or size, self._name, small.values, storage=storage)

    def report(self) -> None:
        self._external.report()
        size = self._assembly.model.named_files.get(self._name) or 0
        if size > self._end + _SPARE_BYTES:
            message = (
                f"{quoted(self._name)} has {size:,} bytes and the model names only {self._end:,}, "
                "so it may hold the weights of another model, or of this one in another precision."
            )
            self._assembly.report("weight-size", "warning", message)
