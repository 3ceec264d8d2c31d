"""What a file says about itself and its nodes, without the exporter's source paths."""

import re
from typing import Any

from opscope.parsing import values

# Exporters put stack traces in doc strings and metadata, and with them their author's file paths.
_SOURCE_PLACE = re.compile(r'File "[^"\n]+", line \d|\.(?:py|ipynb|pyx|cc|cpp)\b|<[\w -]+>(?:\.\d+)?[(:]\d')
_MAX_ENTRIES = 100


def shown(entries: dict[str, str]) -> dict[str, str]:
    kept = [
        (values.text(key), values.text(text))
        for key, text in entries.items()
        if text
        and not key.startswith(("pkg.torch.", "pkg.onnxscript."))
        and key != "namespace"
        and "stack_trace" not in key
        and not _SOURCE_PLACE.search(text, 0, values.MAX_CHARACTERS + 100)
    ]
    return dict(kept[:_MAX_ENTRIES])


def of_model(proto: Any, opsets: dict[str, int]) -> dict[str, str]:
    known = {
        "Producer": f"{proto.producer_name} {proto.producer_version}".strip(),
        "IR version": str(proto.ir_version or ""),
        "Operator sets": ", ".join(f"{domain or 'ai.onnx'} {version}" for domain, version in opsets.items()),
        "Domain": proto.domain,
        "Model version": str(proto.model_version or ""),
    }
    free = {"Description": proto.doc_string or proto.graph.doc_string}
    free |= {entry.key: entry.value for entry in proto.metadata_props if entry.key not in known}
    return {label: values.text(text) for label, text in known.items() if text} | shown(free)
