"""Gathers a checkpoint's tensors from its one file or all its shards."""

import re
from dataclasses import dataclass, field
from functools import partial

from opscope.checkpoints import Entry
from opscope.formats.huggingface import recognition, safetensors
from opscope.formats.huggingface.repository import Repository
from opscope.ir import Finding, ReadError
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce

_NUMBER = re.compile(r"\d+")
_MOST_NAMED = 3


@dataclass
class Tensors:
    entries: list[Entry] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def gathered(repository: Repository, name: str, is_index: bool = False) -> Tensors:
    """`name` is a file, an index, or any one shard. An index's own total is not trusted."""
    expected = index_of(repository, name) if is_index or name.endswith(".json") else {}
    found = Tensors(files=sorted(set(expected.values())) or _siblings(repository, name))
    enforce(repository.source.limits, "max_archive_members", len(found.files))
    if missing := [file for file in found.files if repository.size(file) is None]:
        listed = ", ".join(map(quoted, missing[:_MOST_NAMED])) + (", …" if missing[_MOST_NAMED:] else "")
        counted = f"{len(missing):,} of its {len(found.files):,} shards {'are' if missing[1:] else 'is'}"
        raise ReadError(f"{counted} missing: {listed}; open the folder with all of them in it")
    homes: dict[str, str] = {}
    for done, file in enumerate(found.files):
        repository.source.progress(done / len(found.files))
        with repository.blaming(file):
            for entry in _listed(repository, file, found):
                if (home := homes.setdefault(entry.name, file)) != file:
                    raise ReadError(f"{quoted(entry.name)} is stored both here and in {quoted(home)}")
                found.entries.append(entry)
        enforce(repository.source.limits, "max_operators", len(found.entries))
    if lost := next((tensor for tensor in expected if tensor not in homes), None):
        raise ReadError(f"the index places {quoted(lost)} in {quoted(expected[lost])}, but no shard holds it")
    # Writers sort by dtype and as text, which scatters a layer's tensors and puts 10 before 2.
    found.entries.sort(key=lambda entry: _NUMBER.sub(lambda digits: digits[0].zfill(8), entry.name))
    return found


def index_of(repository: Repository, name: str) -> dict[str, str]:
    """Each tensor's file."""
    listed, folder = repository.json(name).get("weight_map"), name[: name.rfind("/") + 1]
    if not (listed and isinstance(listed, dict) and all(isinstance(file, str) for file in listed.values())):
        with repository.blaming(name):
            raise ReadError('its "weight_map" does not lead from tensors to files')
    return {tensor: folder + file for tensor, file in listed.items()}


def _siblings(repository: Repository, name: str) -> list[str]:
    """Without an index, shards are known by their names. Some writers count from 0."""
    if not (shard := recognition.SHARD.fullmatch(name)):
        return [name]
    last = max(int(shard[4]), int(shard[2]))
    enforce(repository.source.limits, "max_archive_members", last)
    names = [f"{shard[1]}{str(number).zfill(len(shard[2]))}{shard[3]}" for number in range(last + 1)]
    folder, _, zeroth = names[0].rpartition("/")
    return names if zeroth in repository.names(folder) else names[1:]


def _listed(repository: Repository, file: str, found: Tensors) -> list[Entry]:
    head, size = repository.read(file, 0, 32), repository.size(file) or 0
    if not head:
        raise ReadError("the file is empty; download or save it again")
    if head.startswith(b"version https://git-lfs"):
        raise ReadError(
            "this is a Git LFS pointer, not the weights; run `git lfs pull`, or download the file"
        )
    if file.endswith(".bin") and head[8:9] != b"{":
        from opscope.formats.pytorch import callables, listing  # most checkpoints have no pickle

        with repository.mapped(file) as source:
            entries, container = listing.tensors(source, file)
            found.findings += callables.findings(container.machine.names)
        if lacking := next(
            (e for e in entries if (e.weight.offset or 0) + (e.weight.length or 0) > size), None
        ):
            raise ReadError(f"the file is cut short before {quoted(lacking.name)} ends")
        return entries
    header = safetensors.decode(
        partial(repository.read, file), size, repository.source.limits, repository.location(file)
    )
    found.notes |= header.notes
    return header.entries


def are_equal(repository: Repository, one: Entry, other: Entry) -> bool:
    """Of two tensors of one type, going by a sample."""
    weights = one.weight, other.weight
    if one.weight.storage and one.weight.storage == other.weight.storage:
        return True
    if any(weight.offset is None for weight in weights):
        return False
    first, second = (repository.read(w.file or repository.own, *safetensors.sample_of(w)) for w in weights)
    return first == second
