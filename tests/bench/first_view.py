"""Which viewer opens which model, and the targets that those runs decide."""

from collections.abc import Iterator
from itertools import product

from tests.bench.report import PEERS, Run, middle
from tests.bench.targets import Target, ratio

SOONER = {"minilm": 6, "scoped-1k": 5, "flat-1k": 8, "tangle-5k": 8}
SOONER |= {"kokoro": 20, "scoped-10k": 20, "nomask-10k": 10, "heavy-1g": 25}
SOONER |= {"coreml-10k.mlmodel": 1, "openvino-10k.xml": 1, "stablehlo-10k.mlir": 1}
FROM_COMMAND = [("minilm", "netron-command"), ("minilm", "opscope-command")]
OVER_LINK = [("kokoro", "netron"), ("kokoro", "opscope-link")]
UPLOADED = ("minilm", "heavy-1g")
UPLOAD_ENDS = {"opscope-upload": "drawn", "opscope-stored": "stored"}
REOPENED = ("minilm", "heavy-1g", "scoped-100k", "scoped-1m")
HUGE = ("inline-10g", "external-10g")
CHECKPOINTS = ("config-llama3-70b", "sharded-140g")

PLAN = [
    *((model, viewer) for model in [*SOONER, "flat-10k", "scoped-100k"] for viewer in ("opscope", *PEERS)),
    *((model, "opscope") for model in ("scoped-1m", *HUGE, *CHECKPOINTS)),
    *((model, viewer) for model in UPLOADED for viewer in (*UPLOAD_ENDS, "bare-upload")),
    *FROM_COMMAND,
    OVER_LINK[1],
    *((model, "opscope-again") for model in ("example", *REOPENED)),
]


def targets(runs: list[Run]) -> list[Target]:
    """Those whose runs were all made."""
    made = {(run["model"], run["viewer"]) for run in runs}
    return [target for needs, target in _candidates(runs) if made.issuperset(needs)]


def _candidates(runs: list[Run]) -> Iterator[tuple[list[tuple[str, str]], Target]]:
    def of(model: str, viewer: str = "opscope", field: str = "seconds") -> float | None:
        return middle([run for run in runs if (run["model"], run["viewer"]) == (model, viewer)], field)

    def compared(
        measure: str, above: tuple[str, str], below: tuple[str, str], limit: float, field: str = "seconds"
    ) -> tuple[list[tuple[str, str]], Target]:
        return [above, below], Target(measure, ratio(of(*above, field), of(*below, field)), "≤", limit)

    for model, limit in SOONER.items():
        best = min(filter(None, (of(model, peer) for peer in PEERS)), default=None)
        target = Target(f"First view of {model}: faster peer ÷ Opscope", ratio(best, of(model)), "≥", limit)
        yield [(model, viewer) for viewer in ("opscope", *PEERS)], target

    figure = ratio(*(of(*need) for need in FROM_COMMAND))
    yield FROM_COMMAND, Target("From the command to minilm's first view: Netron ÷ Opscope", figure, "≥", 1.5)
    measure = "Kokoro chosen over a link of 100 Mbit/s and 20 ms: Netron with no link ÷ Opscope"
    yield OVER_LINK, Target(measure, ratio(*(of(*need) for need in OVER_LINK)), "≥", 4)

    heavy, ten_k, hundred_k = ((model, "opscope") for model in ("heavy-1g", "scoped-10k", "scoped-100k"))
    yield [heavy], Target("Server heap on heavy-1g", of(*heavy, "server_heap_mb"), "≤", 200, " MB")
    for model, (way, end) in product(UPLOADED, UPLOAD_ENDS.items()):
        needs = [(model, viewer) for viewer in (way, "bare-upload", "opscope")]
        uploaded, bare, in_place = (of(*need) for need in needs)
        figure = ratio(uploaded, bare and in_place and bare + in_place)
        yield (
            needs,
            Target(f"Upload of {model} until {end} ÷ (bare upload + first view in place)", figure, "≤", 1.3),
        )

    yield compared("flat-10k ÷ scoped-10k", ("flat-10k", "opscope"), ten_k, 2)
    yield compared("scoped-100k ÷ Model Explorer on scoped-10k", hundred_k, ("scoped-10k", PEERS[1]), 0.25)
    million = ("scoped-1m", "opscope")
    yield compared("scoped-1m ÷ scoped-100k: time", million, hundred_k, 12)
    yield compared("scoped-1m ÷ scoped-100k: server heap", million, hundred_k, 12, "server_heap_mb")
    for model in HUGE:
        yield compared(f"{model} ÷ heavy-1g", (model, "opscope"), heavy, 2)
    for model in CHECKPOINTS:
        opened = model, "opscope"
        yield compared(f"{model} ÷ minilm", opened, ("minilm", "opscope"), 1.5)
        yield [opened], Target(f"Server heap on {model}", of(*opened, "server_heap_mb"), "≤", 200, " MB")
    for model in REOPENED:
        measure = f"{model} opened before ÷ the smallest example, likewise"
        yield compared(measure, (model, "opscope-again"), ("example", "opscope-again"), 1.5)
    # The one has ten times the operators of the other.
    yield compared("Analysis of scoped-100k ÷ of scoped-10k", hundred_k, ten_k, 12, "analysis_seconds")
    delays = [run["analysis_delay_ms"] for run in runs if "analysis_delay_ms" in run]
    yield (
        [ten_k],
        Target("From the first view to the start of analysis", min(delays, default=None), "≥", 0, " ms"),
    )
