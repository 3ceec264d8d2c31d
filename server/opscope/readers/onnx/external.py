from typing import Any

from opscope.ir import Weight
from opscope.readers import external


class ExternalData(external.ExternalData):
    def weight(self, tensor: Any) -> Weight:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        return self.locate(entries["location"], int(entries["offset"]), int(entries["length"]) or None)
