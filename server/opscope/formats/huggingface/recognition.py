"""Tells this format's files from all others, and which of a folder's files make up its model."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from opscope.formats.record import FolderModel
from opscope.ir import model_files
from opscope.parsing import jsontext, partial
from opscope.parsing.source import Source

CONFIG, ADAPTER, PIPELINE = "config.json", "adapter_config.json", "model_index.json"
# A stem, a variant such as `fp16`, a shard's number, and for an index the variant again.
_WEIGHTS = re.compile(
    r"(?P<stem>model|(?:diffusion_)?pytorch_model|adapter_model)(?P<variant>\.\w+)??(?P<shard>-\d+-of-\d+)?"
    r"(?P<late>\.\w+)??\.(?P<kind>safetensors|bin)(?P<index>\.index(?P<of>\.\w+)?\.json)?"
)
SHARD = re.compile(r"(.*-)(\d{1,6})(-of-(\d{1,6})(?:\.\w+)?\.(?:safetensors|bin))", re.S)
_SAFETENSORS = re.compile(
    rb"....\0\0\0\0\{\s*[\"}]|.{8}\{\"(?:__metadata__\":|[^\"]*\": ?\{\"dtype\":)", re.S
)
_KEYS = re.compile(
    r'"(?:model_type|peft_type|_diffusers_version|transformers_version)"\s*:\s*"|"architectures"\s*:\s*\['
    r'|"weight_map"\s*:\s*\{'
)
_HEAD = 2**18
# Beside a checkpoint, these are its parts, its copies for other frameworks, or the state of its training.
_OWN = re.compile(r".*\.(?:safetensors|bin|pth?|json)|tf_model.*\.h5", re.S)
# Searching these for a model would take longer than reading the checkpoint.
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt")


def is_safetensors(source: Source) -> bool:
    return bool(_SAFETENSORS.match(source.data[:1024]))


def is_json(source: Source) -> bool:
    text = source.text or ""
    return jsontext.is_object_with(text, r"\w+") and bool(_KEYS.search(text, 0, _HEAD))


def is_standard(name: str) -> bool:
    """Whether the libraries save weights under this name."""
    return bool(_WEIGHTS.fullmatch(name))


def is_adapter(name: str) -> bool:
    return name.startswith("adapter_model")


def weights_among(names: Collection[str]) -> str | None:
    """The file, index or first shard that the libraries would load, or else a folder's only weights."""

    def rank(match: re.Match[str]) -> tuple[bool, bool, bool, bool, bool, str]:
        is_variant = any(match[group] for group in ("variant", "late", "of"))
        is_pickled, is_shard, is_index = match["kind"] == "bin", bool(match["shard"]), bool(match["index"])
        return is_adapter(match[0]), is_variant, is_pickled, is_shard, is_index, match[0]

    if standard := list(filter(None, map(_WEIGHTS.fullmatch, names))):
        return min(standard, key=rank)[0]
    others = {first_part(name): name for name in sorted(names, reverse=True) if name.endswith(".safetensors")}
    return next(iter(others.values())) if len(others) == 1 and CONFIG in names else None


def first_part(name: str) -> str:
    shard = SHARD.fullmatch(name)
    return f"{shard[1]}{'1'.zfill(len(shard[2]))}{shard[3]}" if shard else name


def folder_model(folder: Path, names: Collection[str]) -> FolderModel | None:
    if PIPELINE in names and _is_ours(folder / PIPELINE):
        components = [path for path in folder.iterdir() if (path / CONFIG).is_file()]
        held = {path.name for path in components if weights_among([file.name for file in path.iterdir()])}
        return FolderModel(PIPELINE, _owned(names) | held, bool(held))
    weights = weights_among(names)
    config = ADAPTER if weights and is_adapter(weights) else CONFIG
    if config in names and _is_ours(folder / config):
        return FolderModel(config, _owned(names) if weights else {config}, bool(weights), _VOCABULARIES)
    if weights and weights.endswith(".json") and _is_ours(folder / weights):
        return FolderModel(weights, _owned(names), True)
    return None


def _owned(names: Collection[str]) -> set[str]:
    return set(filter(_OWN.fullmatch, names))


def _is_ours(path: Path) -> bool:
    if not model_files.is_file_in(path, path.parent):
        return False
    with partial.open_file(path) as file:
        head = file.read(_HEAD)
    encoding = "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return is_json(Source(path.name, head, head.decode(encoding, "ignore")))


def offered(names: Sequence[str]) -> dict[str, list[str]]:
    """A pickle has no header to read alone, so a folder of pickles opens from its configuration."""
    folders: dict[str, list[str]] = defaultdict(list)
    for name in names:
        folder, _, own = name.rpartition("/")
        folders[folder].append(own)
    needs = {
        folder: [f"{folder}/{own}".lstrip("/") for own in _needed(held)] for folder, held in folders.items()
    }
    found = {folder: files for folder, files in needs.items() if files}
    for folder in (folder for folder, held in folders.items() if PIPELINE in held):
        components = (files for other, files in needs.items() if other and other.rpartition("/")[0] == folder)
        found[folder] = [
            f"{folder}/{PIPELINE}".lstrip("/"),
            *(name for files in components for name in files),
        ]
    taken = {name for files in found.values() for name in files}
    lone = sorted(name for name in names if name.endswith(".safetensors") and name not in taken)
    groups: dict[str, list[str]] = defaultdict(list)
    for name in lone:
        groups[first_part(name)].append(name)
    return found | {files[0]: files for files in groups.values()}


def _needed(names: list[str]) -> list[str]:
    weights = weights_among([name for name in names if ".safetensors" in name or name == CONFIG])
    config = ADAPTER if weights and is_adapter(weights) else CONFIG
    if config not in names:
        return []
    if weights is None or not (weights.endswith(".json") or SHARD.fullmatch(weights)):
        return [config, *filter(None, [weights])]
    shards = [name for name in names if SHARD.fullmatch(name) and name.endswith(".safetensors")]
    stem = re.split(r"-\d+-of-|\.safetensors", weights)[0]
    return list(dict.fromkeys([config, weights, *(name for name in shards if name.startswith(stem))]))
