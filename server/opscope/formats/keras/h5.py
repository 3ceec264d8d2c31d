"""An .h5 file of Keras 2 or 3: a whole model, or its weights alone."""

from collections.abc import Iterator

from msgspec.structs import replace

from opscope import checkpoints
from opscope.formats.keras import forms, saved
from opscope.formats.keras.hdf5 import Contents
from opscope.formats.keras.weights import TRAINING
from opscope.ir import Model, ReadError
from opscope.parsing import jsontext, text_census, values
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_NO_ARCHITECTURE = (
    "The file holds weights and no architecture. For a graph, save the whole model with model.save."
)
_SUBCLASS = "The model is a subclass, whose graph is Python code and is not in the file."
_LABELS = {"keras_version": "Keras version", "backend": "Backend"}


def read(source: Source) -> Model:
    contents = Contents(source)
    root, groups = contents.groups[""], saved.by_group(contents)
    model = None
    if text := root.get("model_config"):
        enforce(source.limits, "max_text_bytes", len(text))
        text_census.check(text, source.limits)
        model = forms.read_with_weights(source, jsontext.parse(text, "Keras configuration"), groups)
    if model is None:
        entries = [*_listed(groups)] or [*_by_attribute(contents)]
        if not entries:
            raise ReadError("this HDF5 file holds neither a Keras model nor its weights")
        model = checkpoints.names_model(
            "keras", entries, _SUBCLASS if text else _NO_ARCHITECTURE, source.limits
        )
    model.metadata |= {label: values.text(root[key]) for key, label in _LABELS.items() if key in root}
    return model


def _listed(groups: dict[str, list[saved.Saved]]) -> Iterator[checkpoints.Entry]:
    for layer, listed in groups.items():
        for name, type, weight in listed:
            is_whole = f"/{layer}/" in f"/{name}" or layer == saved.TOP_LEVEL
            yield checkpoints.Entry(
                name if is_whole else f"{layer}/{name}", type, replace(weight, purpose="parameter")
            )


def _by_attribute(contents: Contents) -> Iterator[checkpoints.Entry]:
    """Keras 3 files a variable under its layer's class and its position, and notes the layer's own name."""
    variables = [each for each in contents.datasets.values() if each.path.split("/")[-2:-1] == ["vars"]]
    for path, type, weight in sorted(
        variables, key=lambda each: each.weight.offset or 0
    ):  # as they were saved
        *groups, _, position = path.split("/")
        names = (
            contents.groups.get("/".join([*groups[: at + 1], "vars"]), {}).get("name", group)
            for at, group in enumerate(groups)
            if group != "layers"
        )
        is_training = path.startswith(TRAINING)
        name = path if is_training else "/".join([*(name[:200] for name in names), position])
        yield checkpoints.Entry(name, type, replace(weight, purpose="fixed" if is_training else None))
