"""Writes Keras's .h5 files without Keras."""

import io
import json

import h5py
import numpy as np


def h5(config, groups, **storage):
    """`groups` has each top-level layer's weights by name, as arrays or as shapes. `config` may be None."""
    content = io.BytesIO()
    with h5py.File(content, "w") as root:
        root.attrs["keras_version"] = b"2.19.0"
        if config:
            root.attrs["model_config"] = json.dumps(config)
        top = root.create_group("model_weights") if config else root
        top.attrs["layer_names"] = np.array([name.encode() for name in groups], "S")
        for layer, weights in groups.items():
            group = top.require_group(layer)
            group.attrs["weight_names"] = list(weights)
            for name, values in weights.items():
                data = np.ones(values, "float32") if isinstance(values, tuple) else values
                group.create_dataset(name, data=data, **storage)
    return content.getvalue()
