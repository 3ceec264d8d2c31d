"""From a path to a model, through any folder or archive that holds it."""

import mmap
import shutil
import stat
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from opscope import formats
from opscope.ir import Finding, Limits, Model, ReadError
from opscope.ir.collector import collector_off
from opscope.ir.original import ABSENCES, Fetch
from opscope.loading import folders, outlines, refusals, surveys
from opscope.loading.detect import HEAD_BYTES, Match, detect, header_of
from opscope.parsing import archives, cleaned, masks, partial, partial_zips, text, text_census
from opscope.parsing.gaps import Gaps
from opscope.parsing.limits import enforce
from opscope.parsing.ranges import Ranges
from opscope.parsing.source import Origin, Source, ignore_progress
from opscope.parsing.stored_bytes import StoredBytes

_DEFAULT_LIMITS = Limits()
_MOST_WRAPPINGS = 2  # such as a gzipped model in a zip
_MOST_NAMED = 5
_MOST_TRIED = 16  # of a folder's models, in search of the one with a graph
_QUICK_GZIP_BYTES = 2**18
_TOO_DEEP = "archives inside archives are not read this deep; unpack it first"
_UNSENT = (
    "This release of Opscope reads parts of the file that were not stored with the graph, so details may be "
    "missing, and what is reported as cut short may be whole. Upload the model again to see everything."
)


@dataclass
class KeptFiles:
    """Keeps what is unpacked, and notes where the model is, so that stored values can be read afterwards."""

    scratch: ExitStack
    fetch: Fetch | None = None  # as `Original.fetch`
    origins: dict[Model, Origin] = field(default_factory=dict)


@dataclass(frozen=True)
class _Job:
    name: str
    limits: Limits
    progress: Callable[[float], None]
    tally: archives.Tally
    kept: KeptFiles | None
    wrappings: int = 0
    gaps: Gaps | None = None
    watch: partial.Watch | None = None


def read(
    path: Path,
    *,
    name: str | None = None,
    alone: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
    progress: Callable[[float], None] = ignore_progress,
    kept: KeptFiles | None = None,
    watch: partial.Watch | None = None,
) -> Model:
    """Read the one model in a file, folder or archive, or raise ReadError.

    `name` is what messages call it. `alone` means that a file's neighbours are not the model's.
    If `path` is the outline of an upload, `watch` learns what else is wanted of its files.
    """
    job = _Job(name or path.absolute().name or str(path), limits, progress, archives.Tally(limits), kept)
    job = replace(job, watch=watch)
    with collector_off(), errors_named(job.name):
        if path.is_dir():
            return _read_folder(path, job)
        if alone:
            return _read_file(path, None, job)
        return _read_description(path, job) or _read_file(path, path, job)


def _read_description(weights: Path, job: _Job) -> Model | None:
    """The model beside a file of bare weights, if they are its weights."""
    for path in folders.descriptions_of(weights) if weights.is_file() else ():
        with errors_named(path.name):
            model = _read_file(path, path, replace(job, name=path.name))
        if weights.name in model.named_files:
            model.named_files[path.name] = path.stat().st_size
            return model
    return None


def named_files(path: Path, limits: Limits) -> dict[str, int | None]:
    """As `Model.named_files`, without unpacking an archive that holds them all."""
    if path.is_file():
        with errors_named(path.name), path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if head.startswith(archives.GZIP):
                head = archives.inflated_head(path, HEAD_BYTES)
        if archives.is_archive(head):
            return {}
    return read(path, limits=limits).named_files


@contextmanager
def errors_named(name: str) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise type(error)(error.cause, error.line, error.file or name) from error.__cause__
    except OSError as error:
        raise ReadError((error.strerror or str(error)).lower(), file=name) from error
    except MemoryError as error:
        raise ReadError("reading it takes more memory than is allowed", file=name) from error
    except RecursionError as error:
        raise ReadError("it is nested too deeply to be read", file=name) from error
    except Exception as error:
        cause = f"it is damaged, or of a form that is not read ({type(error).__name__}: {error!s:.200})"
        raise ReadError(cause, file=name) from error


@contextmanager
def _mapped(path: Path, limits: Limits) -> Iterator[bytes | mmap.mmap]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ReadError("this is a pipe or a device; save the model to a file first")
    if not status.st_size:
        yield b""
        return
    with path.open("rb") as file:
        # Where only a header is read, the size of the weights behind it costs nothing.
        if status.st_size > limits.max_file_bytes and not header_of(path.name, file.read(HEAD_BYTES)):
            enforce(limits, "max_file_bytes", status.st_size)
    with partial.mapped(path) as data:
        yield data


def _read_file(path: Path, given: Path | None, job: _Job) -> Model:
    origin = Origin(path, given, path.stat(), job.gaps)
    with _mapped(path, job.limits) as data:
        head, gapped = data[:HEAD_BYTES], partial.file_at(path)
        if gapped and text.is_text(head):
            raise gapped.need_whole(with_weights=not folders.splits(path))
        if match := detect(Source(job.name, data, None, given, job.limits, job.progress, bool(job.kept))):
            _check_split(match, gapped)
            text_census.check(match.source.text or "", job.limits)
            model = _read_form(match, head)
            if job.gaps:
                outlines.forget_unheld(model, path, job.gaps)
            else:
                model.stored_bytes = StoredBytes(path, given, partial.current())
                masks.note_reaches(model)
            if job.kept:
                job.kept.origins[model] = origin
            enforce(job.limits, "max_operators", sum(graph.counts.get("op", 0) for graph in model.graphs))
            if given:
                model.named_files |= match.format.companions(given, model)
            cleaned.report(match.set_aside, model.findings)
            return model
    if not archives.is_archive(head):
        raise ReadError(refusals.unrecognised(text.is_text(head)) + refusals.if_bare_weights(job.name))
    if job.wrappings == _MOST_WRAPPINGS or job.gaps:
        raise ReadError(_TOO_DEEP)
    return _read_archive(path, head, given, replace(job, wrappings=job.wrappings + 1))


def _check_split(match: Match, gapped: partial.PartialFile | None) -> None:
    if gapped and not match.form.splits:
        raise gapped.need_whole()
    if (watch := partial.current()) and not match.form.splits and match.format.name not in formats.BUILT_IN:
        for other in watch.files.values():  # a plug-in may open them in any way
            raise other.need_whole()


def _read_form(match: Match, head: bytes) -> Model:
    try:
        return match.form.read()(match.source)
    except ReadError as error:
        # A form recognises damaged files too, and so at times what only resembles one.
        if cause := refusals.not_a_model(head):
            raise ReadError(cause) from error
        raise


def _read_archive(path: Path, head: bytes, given: Path | None, job: _Job) -> Model:
    with ExitStack() as own:
        scratch = TemporaryDirectory(prefix="opscope-", ignore_cleanup_errors=True)
        unpacked = Path((job.kept.scratch if job.kept else own).enter_context(scratch))
        if gapped := partial.file_at(path):
            if not head.startswith(archives.ZIP):
                raise gapped.need_whole()
            partial_zips.unzip(path, gapped, unpacked, job.tally, HEAD_BYTES)
            surveys.survey(gapped.watch, job.limits)
        elif head.startswith(archives.ZIP):
            archives.unzip(path, unpacked, job.tally)
        elif archives.is_tar(head) or archives.is_tar(archives.inflated_head(path, HEAD_BYTES)):
            archives.untar(path, unpacked, job.tally)
        else:
            _refuse_large_stranger(path)
            archives.gunzip(path, unpacked / "model", job.tally)
            return _read_file(unpacked / "model", given, job)
        outline = outlines.found_in(unpacked)
        if outline and partial.current():
            raise ReadError(_TOO_DEEP)
        if outline and outline.weights:
            return _read_upload(outline, unpacked, job)
        model = _read_outlined(outline, unpacked, job) if outline else _read_folder(unpacked, job)
        model.named_files = {}  # they are inside
        return model


def _read_outlined(outline: outlines.Outline, unpacked: Path, job: _Job) -> Model:
    gaps = outlines.expand(outline, unpacked, job.kept.fetch if job.kept else None, job.tally)
    entry, job = gaps.folder / outline.entry, replace(job, gaps=gaps)
    model = _read_folder(entry, job) if entry.is_dir() else _read_file(entry, entry, job)
    model.metadata = {"Fetched from": outline.label} | model.metadata
    return model


def _read_upload(outline: outlines.Outline, unpacked: Path, job: _Job) -> Model:
    """As the whole files would be read. A stored outline that no longer suffices for that says so."""
    assert outline.weights
    if job.kept:
        from opscope.ir.stored import NoValues  # with it comes NumPy

        raise NoValues(ABSENCES[outline.weights])
    watch = job.watch or partial.Watch(may_ask=False)
    watch.withholds = outline.weights == "withheld"
    kept = mkdtemp(prefix="opscope-")  # for as long as the model can ask for its `stored_bytes`
    weakref.finalize(watch, shutil.rmtree, kept, ignore_errors=True)
    folder = outlines.expand(outline, unpacked, None, job.tally).folder.rename(Path(kept, "model"))
    for name, file in outline.files.items():
        watch.add(folder / name, partial.PartialFile(watch, name, file.size, Ranges(file.held)))
    watch.entry = entry = folder / outline.entry
    job = _Job(job.name, job.limits, job.progress, archives.Tally(job.limits), None)
    with watch.active(), suppress(partial.Lacking):
        surveys.survey(watch, job.limits)
        with partial.dispensable():  # what a reader makes of a short read would blame the file
            model = _read_folder(entry, job) if entry.is_dir() else _read_file(entry, None, job)
            if watch.is_spoilt and not watch.may_ask:
                model.findings.append(Finding("unsent-parts", "warning", _UNSENT))
            if not (watch.is_spoilt and watch.may_ask):
                return model
    raise ReadError(partial.NOT_SENT)


def _refuse_large_stranger(gzipped: Path) -> None:
    """Spare the minutes that inflating can take, if the first bytes already show that it is no model."""
    head = archives.inflated_head(gzipped, HEAD_BYTES)
    is_large = gzipped.stat().st_size > _QUICK_GZIP_BYTES
    if is_large and not archives.is_archive(head) and not folders.looks_like_model(gzipped):
        raise ReadError(refusals.not_a_model(head) or refusals.unrecognised(text.is_text(head)))


def _read_folder(folder: Path, job: _Job) -> Model:
    """Looks can mislead (a log with no graph, weights that begin like a model), so reading decides.

    The model is the only file with a graph, among the forms of the earliest edition that has any. Otherwise
    it is the checkpoint whose folder holds the rest.
    """
    places = list(folders.find_models(folder))
    is_held = bool(places) and all(places[0] in place.parents for place in places[1:]) and places[0].is_dir()
    if is_held:  # such as the checkpoints of earlier steps of its training
        places[1:] = [place for place in places[1:] if not place.is_dir()]
    names = [folders.entry_of(place).relative_to(folder).as_posix() for place in places]
    editions = {name: folders.edition_of(folder / name) if names[1:] else 0 for name in names}
    read: dict[str, Model] = {}
    failures: dict[str, ReadError] = {}
    graphs: list[str] = []
    is_settled = False
    for edition, group in groupby(sorted(names, key=editions.__getitem__), editions.__getitem__):
        for name in group:
            if (len(graphs) > 1 or len(read) > _MOST_TRIED) and not (is_held and name == names[0]):
                continue
            member = replace(job, name=f"{job.name}/{name}")
            try:
                with errors_named(member.name):
                    read[name] = _read_file(folder / name, folder / name, member)
            except ReadError as error:
                failures[name] = error
            else:
                graphs += [name] if read[name].provenance == "file" else []
        is_all_tried = len(read) + len(failures) == sum(own <= edition for own in editions.values())
        if is_settled := len(graphs) == 1 and is_all_tried:
            break
    if is_settled:
        chosen = graphs[0]
    elif is_held or len(read) == 1:
        chosen = names[0] if is_held else next(iter(read))
    elif read:
        raise ReadError(_several([name for name in names if name not in failures]))
    else:
        raise next(iter(failures.values()), None) or ReadError(folders.why_no_model(folder))
    if chosen in failures:
        raise failures[chosen]
    found, inner = read[chosen], chosen[: chosen.rfind("/") + 1]
    found.metadata["File"] = chosen
    found.named_files = {inner + other: size for other, size in found.named_files.items()}
    if failures:
        causes = [f"{name} ({error.cause})" for name, error in failures.items()]
        found.findings.append(Finding("other-files", "info", f"Left out as unreadable: {_some(causes)}."))
    if others := [name for name in names if name != chosen and name not in failures]:
        found.findings.append(Finding("other-files", "info", f"The folder also holds {_some(others)}."))
    return found


def _several(names: list[str]) -> str:
    return f"it holds several models ({_some(names)}); open one of them, with any files that belong to it"


def _some(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
