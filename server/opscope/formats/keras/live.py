"""Saves a Keras model that the caller holds, with the caller's own Keras."""

import sys
from pathlib import Path
from typing import Any

from opscope.formats.record import Live, Serialised
from opscope.ir import ReadError

_PACKAGES = ("keras", "tf_keras")


def serialise(live: Live, folder: Path) -> Serialised | None:
    loaded = (sys.modules[name] for name in _PACKAGES if hasattr(sys.modules.get(name), "Model"))
    keras: Any = next((package for package in loaded if isinstance(live.model, package.Model)), None)
    if keras is None:
        return None
    model: Any = live.model
    examples = list(live.arguments) or [live.keywords[key] for key in sorted(live.keywords)]
    try:
        connected = _connected(keras, model, live)
        connected.save(path := folder / "model.keras")
    except Exception as error:
        if not (model.built and model.weights):
            raise ReadError(
                f"the Keras model has no graph, and is not built yet. {live.failure(error)}"
            ) from error
        model.save_weights(path := folder / "model.weights.h5")
        return Serialised(path, f"Keras could not give the model's graph. {live.failure(error)}")
    pairs = zip(connected.inputs, examples, strict=False) if len(examples) == len(connected.inputs) else ()
    return Serialised(
        path,
        shapes={
            given._keras_history[0].name: tuple(map(int, each.shape))
            for given, each in pairs
            if hasattr(each, "shape")
        },
    )


def _connected(keras: Any, model: Any, live: Live) -> Any:
    """A subclass has no graph until its layers are called on symbolic inputs."""
    if getattr(model, "inputs", None):
        return model
    if not (live.arguments or live.keywords):
        raise ValueError("give it an input, as in example=(x,)")

    def symbolic(example: Any) -> Any:
        dtype = getattr(example.dtype, "name", str(example.dtype).removeprefix("torch."))
        # NumPy's default, which Keras would convert too.
        return keras.Input(tuple(example.shape[1:]), dtype="float32" if dtype == "float64" else dtype)

    arguments = [symbolic(each) for each in live.arguments]
    keywords = {key: symbolic(live.keywords[key]) for key in sorted(live.keywords)}
    if not model.built:
        model(*arguments, **keywords)
    if getattr(model, "inputs", None):  # a Sequential, now that it is built
        return model
    return keras.Model([*arguments, *keywords.values()], model.call(*arguments, **keywords), name=model.name)
