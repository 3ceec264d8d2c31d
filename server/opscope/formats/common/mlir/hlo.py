"""Gives StableHLO's attributes one spelling, for the short form, the generic one and bytecode."""

import re

from opscope.formats.common.mlir.attributes import Aliases
from opscope.formats.common.mlir.document import Traits
from opscope.formats.common.mlir.tokens import Item, split
from opscope.ir import Json

DIALECTS = ("stablehlo.", "mhlo.", "chlo.")

# The short form's names, by operator; those under "" hold for all.
_NAMES = {
    "": {
        "dim": "dimension",
        "dims": "broadcast_dimensions",
        "precision": "precision_config",
        "config": "einsum_config",
        "dim_numbers": "dimension_numbers",
    },
    "broadcast": {"sizes": "broadcast_sizes"},
    "dynamic_slice": {"sizes": "slice_sizes"},
    "dynamic_iota": {"dim": "iota_dimension"},
    "fft": {"type": "fft_type", "length": "fft_length"},
    "iota": {"dim": "iota_dimension"},
    "pad": {"low": "edge_padding_low", "high": "edge_padding_high", "interior": "interior_padding"},
    "reverse": {"dims": "dimensions"},
    "rng": {"distribution": "rng_distribution"},
    "rng_bit_generator": {"algorithm": "rng_algorithm"},
    "transpose": {"dims": "permutation"},
}
_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}
# The attributes that are left out when they, or all their elements, have this value.
_DEFAULTS: dict[str, Json] = {
    **dict.fromkeys(("window_strides", "lhs_dilation", "rhs_dilation", "base_dilations"), 1),
    **dict.fromkeys(("window_dilations", "feature_group_count", "batch_group_count", "api_version"), 1),
    **dict.fromkeys(("window_reversal", "indices_are_sorted", "unique_indices", "is_stable", "lower"), False),
    **dict.fromkeys(("has_side_effect", "padding", "index_vector_dim", "version"), 0),
    "precision_config": "DEFAULT",
    "compare_type": "NOTYPE",
    "result_accuracy": "DEFAULT",
    "backend_config": "",
}
_STRUCTURE = re.compile(r"(?:#\w+\.(?:dot|gather|scatter|conv|dot_algorithm))?<(?:raw)?(.*)>", re.S)
_FIELD = re.compile(r"(\w++)\s*+=\s*+(\[[^\]]*+\]|[\w-]++)")
_FORMAT = re.compile(r"e(\d{1,3})m(\d{1,3})")
_LAYOUTS = (
    ("input", {"batch": "b", "feature": "f"}),
    ("kernel", {"input_feature": "i", "output_feature": "o"}),
    ("output", {"batch": "b", "feature": "f"}),
)


def read_short_form(
    traits: Traits, settings: dict[str, list[Item]], rest: list[Item], operands: list[str], aliases: Aliases
) -> list[Item]:
    """Moves what it understands into the attributes, and returns what is left of `rest`."""
    op, attributes = traits.name.partition(".")[2], traits.attributes
    names = _NAMES[""] | _NAMES.get(op, {})
    for name, items in settings.items():
        if name in ("batching_dims", "contracting_dims") and len(items) == 3:
            for side, item in (("lhs", items[0]), ("rhs", items[2])):
                attributes[f"{side}_{name[:-1]}ensions"] = aliases.value([item])
        elif name == "window" and items[0].kind == "{":
            attributes |= {
                _WINDOW.get(key, key): each for key, each in aliases.dictionary(items[0].content).items()
            }
        elif name == "format" and (bits := _FORMAT.fullmatch(aliases.text(items))):
            attributes |= {"exponent_bits": int(bits[1]), "mantissa_bits": int(bits[2])}
        else:
            attributes[names.get(name, name)] = aliases.value(items)
    settings.clear()
    words = [item.content for item in rest if item.kind == "word"]
    special = [item for item in rest if item.kind in ("[", "string")]
    if op == "compare":
        attributes |= zip(("comparison_direction", "compare_type"), words, strict=False)
    elif op == "reduce":
        operands[:] = operands[::2] + operands[1::2]
        if "applies" in words[:-1]:
            attributes["applies"] = words[words.index("applies") + 1].rpartition(".")[2]
    elif op == "slice" and special and special[0].kind == "[":
        cuts = [[aliases.value([bound]) for bound in run[::2]] for run in split(special[0].content)]
        for at, name in enumerate(("start_indices", "limit_indices", "strides")):
            attributes[name] = [[*cut, 1, 1][at] for cut in cuts]
    elif op == "get_tuple_element" and special:
        attributes["index"] = aliases.value(special[0].content if special[0].kind == "[" else special)
    elif op == "composite" and special:
        attributes["name"] = aliases.value(special[:1])
    elif op == "custom_call" and traits.symbols and not traits.symbols[0][0]:
        attributes["call_target_name"] = traits.symbols.pop(0)[1]
        return rest
    else:
        return rest
    return []


def normalise(traits: Traits) -> None:
    """Spreads out the structures of dimension numbers, and leaves out defaults."""
    attributes = traits.attributes
    for name in [name for name in attributes if name.endswith("dimension_numbers") or name == "algorithm"]:
        if not isinstance(written := attributes[name], str):
            continue
        inner = found[1] if (found := _STRUCTURE.fullmatch(written)) else written
        if fields := _FIELD.findall(inner):
            del attributes[name]
            attributes |= {field: _field(text) for field, text in fields}
        elif inner.strip():
            attributes[name] = "".join(inner.split()).replace(",", ", ")
        else:
            del attributes[name]
    if "kernel_spatial_dimensions" in attributes:
        _join_layouts(attributes)
    traits.attributes = {
        name: value for name, value in sorted(attributes.items()) if not _is_default(name, value)
    }


def _field(text: str) -> Json:
    if text.startswith("["):
        return [_field(item.strip("[ ")) for item in text[1:-1].split(",") if item.strip()]
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.isdecimal() and len(text) < 16 else text


def _join_layouts(attributes: dict[str, Json]) -> None:
    """Nine attributes as `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""
    layouts, used = [], []
    for tensor, letters in _LAYOUTS:
        names = {f"{tensor}_{axis}_dimension": letter for axis, letter in letters.items()}
        spatial = attributes.get(f"{tensor}_spatial_dimensions")
        if not isinstance(spatial, list):
            return
        labels = {str(attributes.get(name)): letter for name, letter in names.items()}
        labels |= {str(axis): str(number) for number, axis in enumerate(spatial)}
        if labels.keys() != {str(axis) for axis in range(len(spatial) + 2)}:
            return
        layouts.append(", ".join(labels[str(axis)] for axis in range(len(labels))))
        used += [*names, f"{tensor}_spatial_dimensions"]
    for name in used:
        del attributes[name]
    attributes["dimension_numbers"] = "[{}]x[{}]->[{}]".format(*layouts)


def _is_default(name: str, value: Json) -> bool:
    if isinstance(value, list):
        return all(item != [] and _is_default(name, item) for item in value)
    return value == {} or (name in _DEFAULTS and value == _DEFAULTS[name])
