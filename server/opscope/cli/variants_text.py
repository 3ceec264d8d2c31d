"""How the members of repeats differ, for `opscope summary`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from opscope.bundle.documents.graph_schema import GraphDifference
from opscope.bundle.documents.reports import SummaryScope
from opscope.cli.terminal import printable, shortened

_MAX_REPEATS = 12
_MAX_VARIANTS = 8
_MAX_DIFFERENCES = 6
_MAX_LINE = 110


def lines(scopes: list[SummaryScope]) -> Iterator[str]:
    repeats = [scope for scope in scopes if "variants" in scope or "uncompared" in scope]
    if not repeats:
        return
    names = {scope["id"]: scope["name"] for scope in scopes}
    members: dict[str | None, list[str]] = defaultdict(list)
    for scope in scopes:
        members[scope["parent"]].append(scope["name"])
    yield from ("", "Members that differ")
    for repeat in repeats[:_MAX_REPEATS]:
        around = names.get(repeat["parent"] or "")
        yield "  " + shortened(f"{repeat['name']} in {around}" if around else repeat["name"], _MAX_LINE)
        variants = repeat.get("variants", [])
        for variant in variants[:_MAX_VARIANTS]:
            listed = shortened(_ranges(variant["members"], members[repeat["id"]]), _MAX_LINE)
            yield f"    {len(variant['members'])} × {printable(variant['label'])}: {listed}"
            for difference in variant["differences"][:_MAX_DIFFERENCES]:
                yield "      " + printable(_sentence(difference))
            yield from _more(len(variant["differences"]) - _MAX_DIFFERENCES, 6)
        yield from _more(len(variants) - _MAX_VARIANTS, 4)
        if uncompared := ", ".join(repeat.get("uncompared", ())):
            yield f"    not compared by value: {shortened(uncompared, _MAX_LINE)}"
    yield from _more(len(repeats) - _MAX_REPEATS, 2)


def _more(count: int, indent: int) -> list[str]:
    return [f"{' ' * indent}and {count:,} more; --json lists them all"] if count > 0 else []


def _ranges(positions: list[int], names: list[str]) -> str:
    runs = ([at for _, at in run] for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]))
    return ", ".join(names[run[0]] + f" to {names[run[-1]]}" * (len(run) > 1) for run in runs)


def _sentence(difference: GraphDifference) -> str:
    value, usual = difference["value"], difference["usual"]
    if difference["kind"] in ("added", "removed"):
        return f"also has {value}" if difference["kind"] == "added" else f"lacks {usual}"
    subject = " in ".join(filter(None, (difference["what"], difference["where"])))
    return f"{subject}: " * bool(subject) + f"{value} instead of {usual}"
