"""From whichever of a checkpoint's files was opened to the whole model."""

import dataclasses
import re
from functools import partial
from typing import Any

from msgspec.structs import replace

from opscope.checkpoints import (
    Description,
    Entry,
    NotDerivable,
    described_model,
    names_model,
    undescribed_model,
)
from opscope.formats.huggingface import recognition, shards
from opscope.formats.huggingface.quantization import Quantization
from opscope.formats.huggingface.recognition import ADAPTER, CONFIG
from opscope.formats.huggingface.repository import Repository
from opscope.formats.huggingface.shards import Tensors
from opscope.ir import Finding, Model, ReadError
from opscope.parsing import values
from opscope.parsing.assembly import quoted
from opscope.parsing.source import Source

CONFIGURATION = "Configuration"  # the label of the files that hold settings
_FORMAT = "huggingface"
_COMPONENT = re.compile(r"[A-Za-z]\w{0,63}")
_MOST_NOTES = 40
_LABELS = {
    "model_type": "Model type",
    "transformers_version": "Transformers",
    "_diffusers_version": "Diffusers",
    "_class_name": "Class",
    "peft_type": "Adapter",
    "base_model_name_or_path": "Base model",
    "r": "Rank",
    "lora_alpha": "Alpha",
    "target_modules": "Adapted modules",
}

Config = dict[str, Any]


def read_weights(source: Source) -> Model:
    repository = Repository(source)
    names, own = repository.names(), repository.own
    chosen = recognition.weights_among(names)
    if chosen and chosen.endswith(".json") and own in shards.index_of(repository, chosen).values():
        own = chosen
    return _with_config_beside(repository, own, shards.gathered(repository, own))


def read_json(source: Source) -> Model:
    repository = Repository(source)
    own, config = repository.own, repository.json(repository.own)
    if "weight_map" in config:
        return _with_config_beside(repository, own, shards.gathered(repository, own, is_index=True))
    if "_diffusers_version" in config and any(map(_is_component, config.items())) and own != CONFIG:
        return _pipeline(repository, config)
    names = [name for name in repository.names() if recognition.is_adapter(name) == (own == ADAPTER)]
    weights = recognition.weights_among(names) if own in (CONFIG, ADAPTER) else None
    return _model(repository, own, config, shards.gathered(repository, weights) if weights else None)


def _with_config_beside(repository: Repository, weights: str, tensors: Tensors) -> Model:
    """A configuration goes with the weights that its library would load, and not with any file near it."""
    names, name = repository.names(), ADAPTER if recognition.is_adapter(weights) else CONFIG
    chosen = recognition.first_part(recognition.weights_among(names) or "")
    is_its_own = recognition.is_standard(weights) or recognition.first_part(weights) == chosen
    if is_its_own and repository.size(name) is not None:
        return _model(repository, name, repository.json(name), tensors)
    return _model(repository, "", {}, tensors)


def _model(repository: Repository, config_name: str, config: Config, tensors: Tensors | None) -> Model:
    source = repository.source
    if tensors and not tensors.entries:
        raise ReadError("it holds no tensor")
    quantization = Quantization(config.get("quantization_config"), source.for_values)
    entries = quantization.unpacked(tensors.entries) if tensors else None
    settings = {key: value for key, value in config.items() if key != "quantization_config"}
    classes, dtype = config.get("architectures"), config.get("dtype") or config.get("torch_dtype")
    description = Description(
        str(config.get("model_type")),
        settings,
        entries,
        str(classes[0]) if classes and isinstance(classes, list) else "",
        dtype.removeprefix("torch.") if isinstance(dtype, str) else None,
        are_equal=partial(shards.are_equal, repository),
    )
    try:
        _check_describes_network(config_name, config)
        quantization.check_known()
        packed = None if tensors else quantization.packer()
    except NotDerivable as cause:
        model = undescribed_model(_FORMAT, description, str(cause), source.limits)
    else:
        model = described_model(_FORMAT, dataclasses.replace(description, packed=packed), source.limits)
    model.metadata |= _described(config) | (
        {"Quantization": quantization.label()} if quantization.name else {}
    )
    return _finished(model, repository, [config_name] if config_name else [], [tensors] if tensors else [])


def _check_describes_network(name: str, config: Config) -> None:
    if not name:
        raise NotDerivable(f"the file holds only tensors, and no {CONFIG} of its own lies beside it")
    if kind := config.get("peft_type"):
        base = config.get("base_model_name_or_path")
        changed = quoted(base) if base and isinstance(base, str) else "another model"
        raise NotDerivable(
            f"this is an adapter of the kind {quoted(str(kind))}, which only adds to {changed}"
        )
    if not config.get("model_type"):
        if kind := config.get("_class_name"):
            raise NotDerivable(f"the class {quoted(str(kind))} is not among those that are known")
        raise NotDerivable('the configuration has no "model_type"')


def _is_component(item: tuple[str, Any]) -> bool:
    """A pipeline gives each its library and its class."""
    name, value = item
    is_pair = isinstance(value, list) and len(value) == 2 and all(isinstance(part, str) for part in value)
    return is_pair and bool(_COMPONENT.fullmatch(name))


def _pipeline(repository: Repository, index: Config) -> Model:
    classes = {name: value[1] for name, value in filter(_is_component, index.items())}
    entries: list[Entry] = []
    configs, gathered, absent = [repository.own], list[Tensors](), list[str]()
    for component in classes:
        names = repository.names(component)
        config = repository.json(f"{component}/{CONFIG}") if CONFIG in names else {}
        configs += [f"{component}/{name}" for name in (CONFIG, "scheduler_config.json") if name in names]
        if weights := recognition.weights_among(names):
            gathered.append(shards.gathered(repository, f"{component}/{weights}"))
            quantization = Quantization(config.get("quantization_config"), repository.source.for_values)
            entries += [_inside(component, entry) for entry in quantization.unpacked(gathered[-1].entries)]
        elif CONFIG in names or not (
            names or re.search("tokenizer|scheduler|extractor|processor", component)
        ):
            absent.append(component)
    if not entries:
        raise ReadError("there are no weights to list in its components' folders; open the whole folder")
    reason = (
        "No graph is derived, because a pipeline's code joins its components. Each is shown by its tensors."
    )
    model = names_model(_FORMAT, entries, reason, repository.source.limits)
    model.scope_types = {(component,): kind[:200] for component, kind in classes.items()}
    model.metadata = _described(index) | {
        name: kind[:200] for name, kind in list(classes.items())[:_MOST_NOTES]
    }
    if absent:
        message = (
            f"The totals lack these components, whose weights are absent: {', '.join(absent[:_MOST_NOTES])}."
        )
        model.findings.append(Finding("unknown-weights", "warning", message, 0))
    return _finished(model, repository, configs, gathered)


def _inside(component: str, entry: Entry) -> Entry:
    weight, published = entry.weight, entry.weight.published
    if published:
        weight = replace(weight, published=replace(published, name=f"{component}/{published.name}"))
    scales = tuple(_inside(component, scale) for scale in entry.scales)
    return replace(entry, name=f"{component}/{entry.name}", weight=weight, scales=scales)


def _described(config: Config) -> dict[str, str]:
    stated = {label: config[key] for key, label in _LABELS.items() if config.get(key) is not None}
    return {
        label: values.text(", ".join(sorted(map(str, value))) if isinstance(value, list) else str(value))
        for label, value in stated.items()
    }


def _finished(model: Model, repository: Repository, configs: list[str], gathered: list[Tensors]) -> Model:
    files = [file for tensors in gathered for file in tensors.files]
    if configs:
        model.metadata[CONFIGURATION] = ", ".join(
            name for name in configs if repository.size(name) is not None
        )
    if files:
        model.metadata["Weights"] = f"{len(files):,} files" if files[1:] else files[0]
    for tensors in gathered:
        model.findings += tensors.findings
        for key, note in list(tensors.notes.items())[:_MOST_NOTES]:
            model.metadata.setdefault(key[:200], values.text(note))
    model.named_files = repository.named
    return model
